"""A round with the hub, and keeping track of what is wrong."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.metering.p4 import hub, queries
from apps.metering.p4.documents import HubFault
from apps.metering.p4.models import Question, Result, Trouble
from apps.metering.p4.operations.asking import ask_batch, first_day
from apps.metering.p4.operations.collecting import collect_result, read_waiting_results
from kestrel.core import notation
from kestrel.core.periods import DAY
from kestrel.events.monitoring import Counter

Kind = Trouble.Kind

RENEW_BEFORE = timedelta(days=30)
SILENT_AFTER = timedelta(hours=30)

FAULTS = Counter("p4_faults", "Calls to the P4 hub that failed.", ["call"])
GIVEN_UP = Counter("p4_questions_given_up", "Questions that grew too old without a whole answer.")


def fetch(*, clock: Callable[[], datetime], within: timedelta = timedelta.max) -> None:
    """Asks and collects in turns, until neither has more to do. A fault ends only its own kind."""
    started_at = clock()
    read_waiting_results(now=started_at)
    calls = {Kind.ASKING: ask_batch, Kind.COLLECTING: collect_result}
    busy = True
    while busy and clock() - started_at < within:
        busy = False
        for kind, call in list(calls.items()):
            try:
                did_something = bool(call(now=clock()))
            except HubFault as fault:
                FAULTS.add(1, kind.value)
                _report(kind, str(fault), clock())
                del calls[kind]
                continue
            busy |= did_something
            if did_something or kind == Kind.COLLECTING or not queries.open_questions().exists():
                _report(kind, "", clock())
    _check_up(clock())


def tidy(*, now: datetime) -> None:
    """A result that could not be read stays."""
    with transaction.atomic():
        given_up, _ = queries.open_questions().filter(day__lt=first_day(now)).delete()
        GIVEN_UP.add(given_up)
    Question.objects.filter(day__lt=first_day(now)).delete()
    long_ago = now - DAY * settings.KESTREL_P4_KEEP_DAYS
    Result.objects.filter(collected_at__lt=long_ago).exclude(read_at=None).delete()
    Trouble.objects.filter(ended_at__lt=long_ago).delete()
    if not queries.is_set_up():
        queries.present_trouble().update(ended_at=now)


def _check_up(now: datetime) -> None:
    unreadable = Result.objects.filter(read_at=None).exclude(error="").defer("packed").last()
    _report(Kind.UNREADABLE, f"{unreadable}: {unreadable.error}" if unreadable else "", now)
    _report(Kind.CERTIFICATE, _certificate_trouble(now), now)
    _report(Kind.SILENCE, _silence(now), now)


def _certificate_trouble(now: datetime) -> str:
    try:
        expires_at = hub.certificate_expires_at()
    except HubFault as fault:
        return str(fault)
    if expires_at > now + RENEW_BEFORE:
        return ""
    verb, day = "expires" if expires_at > now else "expired", timezone.localdate(expires_at)
    return f"The client certificate {verb} on {notation.day(day)}. Renew it."


def _silence(now: datetime) -> str:
    """A question is asked every twelve hours, so a third time means a day without an answer."""
    last = queries.last_collected_at()
    if last and last > now - SILENT_AFTER:
        return ""
    if not queries.open_questions().filter(times_asked__gte=3).exists():
        return ""
    since = f"since {notation.moment(last)}" if last else "yet"
    return f"The hub takes questions, but no result has come {since}."


def _report(kind: Kind, detail: str, now: datetime) -> None:
    """Without a detail, all is well."""
    if detail:
        Trouble.objects.update_or_create(
            kind=kind,
            ended_at=None,
            defaults={"detail": detail},
            create_defaults={"detail": detail, "started_at": now},
        )
    else:
        queries.present_trouble().filter(kind=kind).update(ended_at=now)
