from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.utils import timezone

from apps.switching import operations, queries
from kestrel.core.commands import KestrelCommand, day
from kestrel.core.spreadsheets import csv_lines
from kestrel.core.uploads import upload_at


class Command(KestrelCommand):
    help = (
        "Holds the hub's list of your connections against the contracts. It prints what is "
        "supplied but not billed, and the reverse, as CSV, and then exits with 1."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, help="a table with a column ean")
        parser.add_argument("--on", type=day, help="the day that the list is of; today by default")

    def handle(self, *args: Any, file: Path, on: date | None, **options: Any) -> None:
        with upload_at(file) as upload:
            run = operations.reconcile(upload, on=on or timezone.localdate(), now=timezone.now())
        if run.agrees:
            self.stdout.write(run.summary)
            return
        for line in csv_lines(*queries.differences_table(run)):
            self.stdout.write(line)
        raise CommandError(run.summary)
