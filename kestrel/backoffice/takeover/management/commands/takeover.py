from argparse import ArgumentParser
from contextlib import ExitStack
from itertools import chain, count
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.utils import timezone

from kestrel.backoffice.takeover import operations, workbooks
from kestrel.core.commands import KestrelCommand, progress_bar
from kestrel.core.uploads import upload_at
from kestrel.events.operations import drain


class Command(KestrelCommand):
    help = "Takes over a customer book, or gains and losses. Exits with 1 if a row has an error."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", metavar="FILE", type=Path, nargs="+", help="in any order")
        parser.add_argument("--dry-run", action="store_true", help="check, and store nothing")
        parser.add_argument(
            "--partial",
            action="store_true",
            help="store each customer whose rows are all good, skip what is there, and write the "
            "other rows to a workbook beside the first file",
        )
        parser.add_argument(
            "--template", action="store_true", help="write an empty book to FILE instead"
        )

    def handle(
        self, *args: Any, files: list[Path], dry_run: bool, partial: bool, template: bool, **_: Any
    ) -> None:
        if template:
            self.stdout.write(f"Wrote {_save(workbooks.template(), files[0])}.")
            return
        with ExitStack() as opened:
            outcome = operations.take_over(
                [opened.enter_context(upload_at(path)) for path in files],
                dry_run=dry_run,
                partial=partial,
                progress=opened.enter_context(progress_bar()),
                now=timezone.now(),
            )
        for name, total in outcome.totals.items():
            self.stdout.write(f"{name:<22}{total:>16,}")
        for warning in outcome.warnings:
            self.stdout.write(f"Warning: {warning}")
        if outcome.stored:
            drain()
        if outcome.left_out:
            path = _save(outcome.left_out, files[0].with_name("left-out.xlsx"))
            raise CommandError(f"{outcome} Their rows are in {path}, each with what is wrong.")
        if outcome.errors:
            raise CommandError("\n".join(map(str, [outcome, *outcome.errors])))
        self.stdout.write(str(outcome))


def _save(content: bytes, wanted: Path) -> Path:
    """Under a numbered name if that one is taken, as it may be the book that is being mended."""
    names = chain([wanted], (wanted.with_stem(f"{wanted.stem}-{n}") for n in count(2)))
    path = next(name for name in names if not name.exists())
    try:
        path.write_bytes(content)
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from None
    return path
