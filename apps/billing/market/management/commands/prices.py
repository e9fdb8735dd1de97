from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.utils import timezone

from apps.billing.market import operations
from apps.contracts.models import Commodity
from kestrel.core.commands import KestrelCommand, day
from kestrel.core.periods import DAY, Period
from kestrel.core.refusals import Refusal
from kestrel.core.uploads import upload_at


class Command(KestrelCommand):
    help = "Imports market prices from files, or fetches them from ENTSO-E."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        files = actions.add_parser("import", help="read A44 documents, CSV files or workbooks")
        files.add_argument("files", metavar="FILE", type=Path, nargs="+")
        files.add_argument("--commodity", choices=Commodity.values, default=Commodity.ELECTRICITY)
        fetch = actions.add_parser("fetch", help="fetch what is missing, or else the given days")
        fetch.add_argument("--from", dest="start", metavar="DATE", type=day)
        fetch.add_argument("--to", metavar="DATE", type=day, help="excluded; default: all there is")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        now = timezone.now()
        if action == "import":
            self.import_files(options["files"], options["commodity"])
        elif options["start"] or options["to"]:
            today = timezone.localdate(now)
            period = Period(options["start"] or today, options["to"] or today + 2 * DAY)
            self.report("ENTSO-E", operations.fetch_prices(period, now=now))
        else:
            self.report("ENTSO-E", operations.fetch_missing_prices(now=now))

    def import_files(self, paths: list[Path], commodity: str) -> None:
        """One that is refused does not stop the others."""
        refused = []
        for path in paths:
            try:
                with upload_at(path) as upload:
                    done = operations.import_prices(upload, now=timezone.now(), commodity=commodity)
                    self.report(str(path), done)
            except Refusal as refusal:
                refused.append(f"{path}: {refusal}")
        if refused:
            raise CommandError("\n".join(refused))

    def report(self, source: str, outcome: operations.PriceOutcome) -> None:
        self.stdout.write(f"{source}: {outcome}")
        for warning in outcome.warnings:
            self.stdout.write(f"  Warning: {warning}")
