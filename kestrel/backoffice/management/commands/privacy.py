from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

from apps.contracts import queries as contracts
from kestrel.backoffice.privacy.anonymising import anonymise
from kestrel.backoffice.privacy.export import write_export
from kestrel.core.commands import KestrelCommand


class Command(KestrelCommand):
    help = "Export all of a customer's data, or anonymise a former customer."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        export = actions.add_parser("export", help="write a ZIP file")
        export.add_argument("customer")
        export.add_argument("file", type=Path)
        actions.add_parser("anonymise", help="this cannot be undone").add_argument("customer")

    def handle(self, *args: Any, action: str, customer: str, **options: Any) -> None:
        if action == "anonymise":
            anonymise(customer, now=timezone.now())
            self.stdout.write(f"Customer {customer} is anonymised.")
            return
        found, path = contracts.customer(customer), options["file"]
        try:
            with path.open("xb") as file:
                write_export(found, file, today=timezone.localdate())
        except OSError as error:
            raise CommandError(f"Cannot write {path}: {error.strerror}.") from error
        self.stdout.write(f"Wrote {path}.")
