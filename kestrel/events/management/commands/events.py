from argparse import ArgumentParser
from datetime import datetime
from getpass import getuser
from itertools import groupby
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.db.models import QuerySet
from django.utils import timezone
from rich.console import Console
from rich.table import Table

from kestrel.core.commands import KestrelCommand
from kestrel.events import catalog, operations, queries
from kestrel.events.delivery.attempts import summary
from kestrel.events.management.arguments import add_actions
from kestrel.events.messages import EVENT_CLASSES
from kestrel.events.models import Destination, ParkedSubject, StoredEvent


class Command(KestrelCommand):
    help = "Look into the event bus, and mend what is stuck."
    checks_first = False  # It is also how a removed plugin's subscriber is cleared away.

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_actions(parser)

    def handle(self, *, action: str | None, **options: Any) -> None:
        getattr(self, (action or "status").replace("-", "_"))(**options)

    def status(self, **_: Any) -> None:
        status = queries.status(now=timezone.now())
        table = Table("Subscriber", "Pending", "Oldest (s)", "Parked", "Dead", "State", box=None)
        for lag in status.subscribers:
            figures = (lag.pending, lag.oldest_pending_seconds, lag.parked, lag.dead)
            table.add_row(lag.name, *map(str, figures), f"{lag.state} {lag.trouble}")
        console = Console(markup=False, width=200)
        with console.capture() as text:
            console.print(table)
        self.stdout.write(text.get())
        if not status.fresh:
            self.stdout.write("The freshness objective is breached.")
        if not status.worker_alive:
            self.stdout.write("No worker is running.")

    def trace(self, *, text: str, **_: Any) -> None:
        steps = queries.timeline(queries.find_events(text))
        if not steps:
            raise CommandError(f"No retained event has {text!r} as its subject or id.")
        for step in steps:
            event, indent = step.envelope, "    " * step.depth
            self.stdout.write(
                f"{indent}{_time(event.published_at)} {event.type} {event.subject}"
                f" (correlation id {event.correlation_id})\n{indent}  {event.gist}"
            )
            for fate in step.fates:
                words = " ".join(filter(None, [fate.state, _time(fate.at), fate.note]))
                self.stdout.write(f"{indent}  - {fate.subscriber}: {words}")

    def dead(self, *, tracebacks: bool, **options: Any) -> None:
        options["all"] = True
        rows = _failed(**options).order_by("error", "pk")
        for error, group in groupby(rows, lambda row: row.error):
            self.stdout.write(error)
            for row in group:
                state = "dead" if row.is_dead else f"retry at {_time(row.retry_at)}"
                what = f"{row.lane.subscription}  {row.event}"
                self.stdout.write(f"  {row.pk}  {what}  attempts: {row.attempts}, {state}")
                if tracebacks:
                    self.stdout.write(row.traceback)
        if not rows:
            self.stdout.write("No failed events.")

    def retry(self, **options: Any) -> None:
        count = operations.retry(_failed(**options), now=timezone.now())
        self.stdout.write(f"{count} will be tried again.")
        self._deliver_if_no_worker()

    def skip(self, *, reason: str, **options: Any) -> None:
        count = operations.skip(_failed(**options), reason=reason, by=getuser(), now=timezone.now())
        self.stdout.write(f"{count} skipped.")
        self._deliver_if_no_worker()

    def skip_pending(
        self, *, subscriber: str, reason: str, before: datetime | None, **_: Any
    ) -> None:
        row, now = queries.subscription(subscriber), timezone.now()
        count = operations.skip_pending(row, reason=reason, by=getuser(), now=now, before=before)
        self.stdout.write(f"{count} skipped.")

    def pause(self, *, subscriber: str, **_: Any) -> None:
        operations.pause(queries.subscription(subscriber), now=timezone.now())
        self.stdout.write(f"{subscriber} is paused.")

    def resume(self, *, subscriber: str, **_: Any) -> None:
        operations.resume(queries.subscription(subscriber))
        self.stdout.write(f"{subscriber} goes on.")

    def drain(self, **_: Any) -> None:
        drained = operations.drain()
        self.stdout.write(f"{drained.handled} handled, {len(drained.errors)} failed.")

    def replay(self, *, subscriber: str, backfill: bool, rebuild: bool, **options: Any) -> None:
        lookups = {"start": "published_at__gte", "end": "published_at__lt", "subject": "subject"}
        limits = {lookup: options[name] for name, lookup in lookups.items() if options[name]}
        if limits and (backfill or rebuild):
            raise CommandError("--from, --to and --subject go with --dry-run.")
        if backfill:
            self.stdout.write(f"{operations.backfill(subscriber)} earlier events are queued.")
            self._deliver_if_no_worker()
        elif rebuild:
            self.stdout.write(f"{sum(operations.rebuild(subscriber))} subjects are rebuilt.")
        else:
            outcome = operations.dry_run(subscriber, StoredEvent.objects.filter(**limits))
            for failure in outcome.failures:
                event = failure.envelope
                self.stdout.write(f"{event.id} {event.subject}: {summary(failure.error)}")
            failed = len(outcome.failures)
            self.stdout.write(f"{outcome.events} tried, {failed} failed. Nothing was changed.")
            if failed:
                raise SystemExit(1)

    def webhook(self, *, name: str, url: str, types: list[str], **_: Any) -> None:
        destination = Destination(name=name, url=url)
        operations.save_destination(destination, types=types)
        self.stdout.write(destination.secret)

    def relay(self, *, name: str, exchange: str, types: list[str], **_: Any) -> None:
        operations.save_destination(Destination(name=name, exchange=exchange), types=types)
        self.stdout.write(f"Events now go to the exchange {exchange}.")

    def kafka(self, *, name: str, topic: str, types: list[str] | None, **_: Any) -> None:
        every = [each for each in EVENT_CLASSES if not each.startswith("command.")]
        operations.save_destination(Destination(name=name, topic=topic), types=types or every)
        self.stdout.write(f"Events now go to the topic {topic}.")

    def remove(self, *, subscriber: str, **_: Any) -> None:
        operations.remove(queries.subscription(subscriber))
        self.stdout.write(f"{subscriber} is removed.")

    def prune(self, **_: Any) -> None:
        self.stdout.write(f"{operations.prune(now=timezone.now())} events are pruned.")

    def schemas(self, *, docs: Path, check: bool, **_: Any) -> None:
        stale = catalog.stale_files(docs, catalog.shipped_events())
        if check and stale:
            names = ", ".join(map(str, stale))
            raise CommandError(f"Run `kestrel events schemas`. Out of date: {names}")
        for path, text in stale.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
            self.stdout.write(f"Wrote {path}")

    def _deliver_if_no_worker(self) -> None:
        if not queries.status(now=timezone.now()).worker_alive:
            self.drain()


def _failed(*, ids: list[int], all: bool, **options: Any) -> QuerySet[ParkedSubject]:
    name = options["subscriber"]
    given = {
        "pk__in": ids,
        "lane__subscription": name and queries.subscription(name),
        "subject": options["subject"],
        "error__icontains": options["error"],
    }
    limits = {lookup: value for lookup, value in given.items() if value}
    rows = queries.failed_events().filter(**limits)
    if not all and not limits:
        raise CommandError("Say which: ids, --subscriber, --subject, --error or --all.")
    if not all and not rows.exists():
        raise CommandError("No failed event matches; `kestrel events dead` lists them.")
    return rows


def _time(instant: datetime | None) -> str:
    return f"{timezone.localtime(instant):%Y-%m-%d %H:%M:%S}" if instant else ""
