from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.utils import timezone

from apps.billing.collection import operations
from kestrel.core.commands import KestrelCommand
from kestrel.core.refusals import Refusal
from kestrel.core.uploads import upload_at


class Command(KestrelCommand):
    help = "Imports camt.053 bank statements. One that is refused does not stop the others."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")

    def handle(self, *, files: list[Path], **options: Any) -> None:
        refused = []
        for path in files:
            try:
                with upload_at(path) as upload:
                    outcome = operations.import_statements(upload, now=timezone.now())
            except Refusal as refusal:
                refused.append(f"{path}: {refusal}")
            else:
                self.stdout.write("\n  ".join([f"{path}: {outcome}", *outcome.warnings]))
        if refused:
            raise CommandError("\n".join(refused))
