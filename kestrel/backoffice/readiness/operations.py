"""A check reads every open settlement year, so the admin shows the last one's result."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from kestrel.backoffice.models import Obstacle, ReadinessCheck
from kestrel.backoffice.readiness.checks import obstacles

# After a check, the worker rests this many times as long as it took, and a day at most.
REST = 100
LONGEST_REST = timedelta(days=1)


def last_check() -> ReadinessCheck | None:
    return ReadinessCheck.objects.exclude(finished_at=None).order_by("pk").last()


def standing_obstacles() -> QuerySet[Obstacle]:
    return Obstacle.objects.filter(found_by=last_check())


def check_readiness(*, clock: Callable[[], datetime]) -> ReadinessCheck:
    check = ReadinessCheck.objects.create(started_at=clock())
    for found in obstacles(today=timezone.localdate(check.started_at)):
        for obstacle in found:
            obstacle.found_by = check
        Obstacle.objects.bulk_create(found)
    with transaction.atomic():
        check.finished_at = clock()
        check.save()
        earlier = ReadinessCheck.objects.filter(pk__lt=check.pk)
        earlier.exclude(finished_at=None, started_at__gt=clock() - LONGEST_REST).delete()
    return check


def check_if_due(*, clock: Callable[[], datetime]) -> None:
    """One that has not finished within an hour is taken to have crashed."""
    last, due = ReadinessCheck.objects.order_by("pk").last(), clock()
    if last and last.finished_at:
        due = last.finished_at + min((last.finished_at - last.started_at) * REST, LONGEST_REST)
    elif last:
        due = last.started_at + timedelta(hours=1)
    if due <= clock():
        check_readiness(clock=clock)
