"""Periodic tasks. When each is due is kept in the database, so a restart forgets nothing."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar

from django.utils import timezone

from kestrel.events.models import PeriodicTask
from kestrel.events.monitoring.causes import caused_by, new_cause

logger = logging.getLogger(__name__)

Work = TypeVar("Work", bound=Callable[[], object])

# A run that has not ended by then is taken to have crashed, and starts again.
LEASE = timedelta(minutes=10)


@dataclass(frozen=True)
class Periodic:
    work: Callable[[], object]
    every: timedelta
    outside: bool = False


PERIODIC: dict[str, Periodic] = {}


def periodic(*, every: timedelta, outside: bool = False) -> Callable[[Work], Work]:
    """A worker calls the function at its first start, and this often from then on.

    It runs in no transaction. Two runs can overlap, so it must lock what it works on. One that
    calls another system says `outside`, and gets a thread of its own.
    """

    def declare(work: Work) -> Work:
        PERIODIC[f"{work.__module__}.{work.__name__}"] = Periodic(work, every, outside)
        return work

    return declare


def due(*, now: datetime) -> set[str]:
    waiting = PeriodicTask.objects.filter(due_at__gt=now).values_list("name", flat=True)
    return PERIODIC.keys() - set(waiting)


def run_if_due(name: str, *, now: datetime) -> None:
    task = PERIODIC[name]
    PeriodicTask.objects.get_or_create(name=name, defaults={"due_at": now})
    row = PeriodicTask.objects.filter(name=name)
    if not row.filter(due_at__lte=now).update(due_at=now + LEASE):
        return
    with caused_by(new_cause()):
        try:
            task.work()
        except Exception as error:
            logger.exception("The periodic task %s failed", name)
            row.update(due_at=now + min(task.every, LEASE), error=repr(error))
        else:
            row.update(due_at=now + task.every, error="", succeeded_at=timezone.now())
