from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.db import transaction
from django.utils import timezone

from apps.billing.collection import operations, queries
from kestrel.core.commands import KestrelCommand, day


class Command(KestrelCommand):
    help = "Makes a direct debit file of what is due, for the bank."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--on", type=day, metavar="DATE", help="default: as soon as possible")
        parser.add_argument("--folder", type=Path, default=Path(), help="where the file goes")
        parser.add_argument(
            "--leave-unusual", action="store_true", help="leaves out the debits that stand out"
        )

    def handle(self, *, on: date | None, folder: Path, leave_unusual: bool, **options: Any) -> None:
        with transaction.atomic():
            batch = operations.collect(
                on=on or timezone.localdate(), now=timezone.now(), leave_unusual=leave_unusual
            )
            path = folder / f"{batch}.xml"
            try:
                path.write_bytes(operations.bank_file(batch))
            except OSError as error:
                raise CommandError(f"{path} cannot be written: {error.strerror}.") from None
        self.stdout.write(f"{path}: {batch.total} in {batch.count} debits on {batch.execute_on}")
        for customer_id, why in queries.unusual_in(batch).items():
            self.stderr.write(f"Unusual: customer {customer_id}, {why}.")
