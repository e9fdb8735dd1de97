"""Events and handlers that stand in for an app's."""

from datetime import timedelta
from io import StringIO
from uuid import uuid4

from django.contrib.auth.models import Group
from django.core.management import call_command
from django.db import transaction
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from kestrel.events import operations, queries
from kestrel.events.bus import Command, Event, publish


class BellRang(Event):
    door: str
    ring: int = 1

    @property
    def subject(self):
        return self.door


class DoorOpened(Event):
    door: str

    @property
    def subject(self):
        return f"open-{self.door}"


class OpenDoor(Command):
    door: str

    @property
    def subject(self):
        return self.door


def commit(*events):
    with transaction.atomic():
        publish(*events)


def ring(*rings):
    """Publishes "a1" as the first ring at door a."""
    commit(*(BellRang(door=each[0], ring=int(each[1:])) for each in rings))


def note(events):
    """A handler with an effect in the database, which would show twice if it happened twice."""
    for event in events:
        Group.objects.create(name=f"ring {event.door}{event.ring} {uuid4()}")


def noted(door=""):
    names = Group.objects.filter(name__startswith=f"ring {door}").order_by("pk")
    return [name.split()[1] for name in names.values_list("name", flat=True)]


class Flaky:
    """Notes each ring, and then fails on the ones in `bad`."""

    def __init__(self, *bad):
        self.bad = set(bad)

    def __call__(self, events):
        note(events)
        if found := self.bad & {f"{event.door}{event.ring}" for event in events}:
            raise ValueError(f"cannot hear door {min(found)[0]}")


def deliver():
    """Unlike the shared `drain`, this expects handlers to fail."""
    return operations.drain()


def deliver_with_retries(clock, *, rounds=12):
    for _ in range(rounds):
        deliver()
        clock.advance(timedelta(minutes=11))


def lag(name="notes"):
    return next(each for each in queries.lags(now=timezone.now()) if each.name == name)


def scrape(api):
    families = text_string_to_metric_families(api.client.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


def events_command(*arguments):
    output = StringIO()
    call_command("events", *arguments, stdout=output)
    return output.getvalue()
