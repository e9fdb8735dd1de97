from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.utils import timezone

from apps.metering.files import operations
from apps.metering.files.report import Report
from kestrel.core.commands import KestrelCommand, progress_bar
from kestrel.core.refusals import Refusal
from kestrel.core.uploads import upload_at
from kestrel.events.operations import drain

MOST_LISTED = 20


class Command(KestrelCommand):
    help = "Imports meter files, P1 captures and P4 results. Exits with 1 on a rejection."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", metavar="FILE", type=Path, nargs="+")
        parser.add_argument("--ean", default="", help="supplies or replaces the files' own EAN")
        parser.add_argument("--layout", default="", metavar="NAME", help="where several match")
        parser.add_argument("--dry-run", action="store_true", help="report, and store nothing")

    def handle(
        self, *args: Any, files: list[Path], ean: str, layout: str, dry_run: bool, **_: Any
    ) -> None:
        faults = []
        for path in files:
            try:
                report = self.import_one(path, ean, layout, dry_run)
            except Refusal as refusal:
                faults.append(f"{path}: {refusal}")
                continue
            self.summarise(path, report)
            if report.rejections:
                first = report.outcome.rejected[0].detail
                faults.append(f"{path}: {report.rejections:,} rejected. {first}")
        if dry_run:
            self.stdout.write("This was a dry run: nothing was stored.")
        else:
            drain()  # no worker may be running, and one that is would only hear of it later
        if faults:
            raise CommandError("\n".join(faults))

    def import_one(self, path: Path, ean: str, layout: str, dry_run: bool) -> Report:
        with upload_at(path) as upload, progress_bar(path.name) as show:
            now = timezone.now()
            return operations.import_file(
                upload, ean=ean, layout=layout, now=now, dry_run=dry_run, progress=show
            )

    def summarise(self, path: Path, report: Report) -> None:
        outcome = report.outcome
        self.stdout.write(f"{path} ({report.layout}): {report.counts}")
        if report.contents:
            self.stdout.write(f"  {report.contents}")
        for label, notices in [("Warning", outcome.warnings), ("Rejected", outcome.rejected)]:
            for notice in notices[:MOST_LISTED]:
                self.stdout.write(f"  {label}: {notice.detail}")
            if len(notices) > MOST_LISTED:
                self.stdout.write("  ...and more.")
