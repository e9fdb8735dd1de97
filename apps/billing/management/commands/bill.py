from datetime import date
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone
from rich.console import Console
from rich.progress import Progress

from apps.billing import operations, queries
from apps.billing.events import RunBillingBatch
from kestrel.core.commands import KestrelCommand, day
from kestrel.events.operations import drain
from kestrel.events.queries import status

MOST_SHOWN = 50


class Command(KestrelCommand):
    help = "Issue every invoice that is due on or before a date."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--until", type=day, metavar="DATE", help="today, if left out")
        parser.add_argument("--dry-run", action="store_true", help="count, and issue nothing")

    def handle(self, *args: Any, until: date | None, dry_run: bool, **options: Any) -> None:
        run = operations.start_bill_run(
            until=until or timezone.localdate(),
            dry_run=dry_run,
            now=timezone.now(),
            started_by="the command line",
        )
        for note in run.notes:
            self.stdout.write(note)
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task(str(run), total=run.progress.contracts)
            for size in operations.work_on(run):
                bar.advance(task, size)

        run = queries.bill_run(run.pk)
        done = run.progress
        verb = "would issue" if dry_run else "issued"
        self.stdout.write(
            f"{'Dry' if dry_run else 'Bill'} run {run.pk}, until {run.until}: {verb}"
            f" {_count(done.issued, 'invoice')} for EUR {done.total};"
            f" {_count(done.contracts, 'contract')} checked, {done.held} held."
        )
        for each in run.largest_amounts(MOST_SHOWN):
            count = _count(each.invoices, "invoice")
            self.stdout.write(f"{each.contract}: {count} for EUR {each.total}")
        for held in run.held[:MOST_SHOWN]:
            self.stdout.write(f"Held {held.contract}: {held.reason}")
        if max(done.held, done.issued if dry_run else 0) > MOST_SHOWN:
            self.stdout.write(f"The admin shows more, under bill run {run.pk}.")
        if not status(now=timezone.now()).worker_alive:
            with console.status("No worker is running, so the invoices are mailed from here."):
                drain(only=[RunBillingBatch.type_name] if dry_run else None)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
