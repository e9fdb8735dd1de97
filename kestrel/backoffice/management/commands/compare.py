from argparse import ArgumentParser
from decimal import Decimal
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.utils import timezone

from kestrel.backoffice.comparison import operations
from kestrel.backoffice.comparison.downloads import table_of
from kestrel.core.commands import KestrelCommand, progress_bar
from kestrel.core.money import cents
from kestrel.core.spreadsheets import csv_lines
from kestrel.core.uploads import upload_at


def euros(text: str) -> Decimal:
    return cents(abs(Decimal(str(float(text)))))


class Command(KestrelCommand):
    help = (
        "Compares another system's bills with Kestrel's rating. It issues nothing, prints those "
        "that differ or cannot be rated as CSV, and then exits with 1."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, help="contract,from,to,total")
        parser.add_argument(
            "--tolerance", type=euros, default=Decimal(0), help="in euros, that counts as equal"
        )

    def handle(self, *args: Any, file: Path, tolerance: Decimal, **options: Any) -> None:
        with upload_at(file) as upload, progress_bar() as progress:
            now = timezone.now()
            run = operations.compare(upload, tolerance=tolerance, now=now, progress=progress)
        if not (run.different or run.unrated):
            self.stdout.write(run.summary)
            return
        for line in csv_lines(*table_of(run)):
            self.stdout.write(line)
        raise CommandError(run.summary)
