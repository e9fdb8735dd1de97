from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from apps.metering.files.exports import Export
from kestrel.core.commands import KestrelCommand, day
from kestrel.core.periods import Period
from kestrel.core.spreadsheets import csv_lines


class Command(KestrelCommand):
    help = "Writes readings in the layout that `import` reads."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--from", dest="start", metavar="DATE", type=day, required=True)
        parser.add_argument("--to", metavar="DATE", type=day, required=True, help="excluded")
        parser.add_argument("--ean", action="append", default=[], help="default: every EAN")
        parser.add_argument("--registers", action="store_true", help="in place of intervals")
        parser.add_argument(
            "--output", metavar="FILE", type=Path, help=".csv or .xlsx; default: standard output"
        )

    def handle(self, *args: Any, output: Path | None, registers: bool, **options: Any) -> None:
        period = Period(options["start"], options["to"])
        export = Export(options["ean"], period, "registers" if registers else "intervals")
        lines = csv_lines(export.header, export.rows())
        if not output:
            self.stdout.writelines(lines)
            return
        try:
            with output.open("wb") as file:
                if output.suffix.lower() == ".xlsx":
                    export.write_workbook(file)
                else:
                    file.writelines(line.encode() for line in lines)
        except OSError as error:
            raise CommandError(f"{output} cannot be written: {error.strerror}.") from None
