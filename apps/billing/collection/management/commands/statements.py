from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.utils import timezone

from apps.billing.collection import operations
from kestrel.core.commands import KestrelCommand
from kestrel.core.refusals import Refusal
from kestrel.core.uploads import Upload, upload_at


class Command(KestrelCommand):
    help = "Imports camt.053, camt.054 and pain.002 files, and zips. A refused one stops no other."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument(
            "--preview", action="store_true", help="show what each file would do; book nothing"
        )

    def handle(self, *, files: list[Path], preview: bool, **options: Any) -> None:
        refused = []
        for path in files:
            try:
                with upload_at(path) as upload:
                    said = _preview(upload) if preview else _import(upload)
            except Refusal as refusal:
                refused.append(f"{path}: {refusal}")
            else:
                self.stdout.write(f"{path}: " + "\n  ".join(said))
        if refused:
            raise CommandError("\n".join(refused))


def _import(upload: Upload) -> list[str]:
    outcome = operations.import_statements(upload, now=timezone.now())
    return [str(outcome), *outcome.warnings]


def _preview(upload: Upload) -> list[str]:
    preview = operations.preview_statements(upload, now=timezone.now())
    outcome = preview.outcome
    return [f"{outcome} Nothing was booked.", *outcome.warnings, *map(str, preview.transactions)]
