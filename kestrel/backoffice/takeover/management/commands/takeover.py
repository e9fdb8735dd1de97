from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.utils import timezone

from kestrel.backoffice.takeover import operations
from kestrel.core.commands import KestrelCommand
from kestrel.core.uploads import upload_at
from kestrel.events.operations import drain


class Command(KestrelCommand):
    help = "Takes over a customer book, or gains and losses: all of it, or nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", metavar="FILE", type=Path, nargs="+", help="in any order")
        parser.add_argument("--dry-run", action="store_true", help="check, and store nothing")

    def handle(self, *args: Any, files: list[Path], dry_run: bool, **options: Any) -> None:
        with ExitStack() as opened:
            uploads = [opened.enter_context(upload_at(path)) for path in files]
            outcome = operations.take_over(uploads, dry_run=dry_run, now=timezone.now())
        for name, total in outcome.totals.items():
            self.stdout.write(f"{name:<22}{total:>16,}")
        for warning in outcome.warnings:
            self.stdout.write(f"Warning: {warning}")
        if outcome.errors:
            raise CommandError("\n".join(map(str, [outcome, *outcome.errors])))
        if outcome.stored:
            drain()
        self.stdout.write(str(outcome))
