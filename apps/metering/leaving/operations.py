from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.contracts.models import Contract, Ending
from apps.contracts.operations import lock_contracts
from apps.contracts.queries import move_endings
from apps.metering.leaving.events import FinalReadingRecorded
from apps.metering.leaving.models import FinalReading
from apps.metering.operations import estimate_gaps
from apps.metering.queries import Direction, read_usage, registers_near
from kestrel.core.periods import DAY, Period, midnight
from kestrel.events.bus import publish
from kestrel.events.sagas.definitions import NotYet

# Leaves two of the six weeks in which a final invoice must be out.
LONGEST_WAIT_DAYS = 28
SHORTEST_PAUSE = timedelta(seconds=10)
LONGEST_PAUSE = timedelta(hours=1)


def await_final_reading(ending_id: UUID, *, now: datetime) -> None:
    """Records it now if that is possible, and otherwise notes when to try again."""
    with transaction.atomic():
        ending = Ending.objects.get(pk=ending_id)
        lock_contracts([ending.contract_id])
        ending.refresh_from_db()
        if not ending.stands:
            FinalReading.objects.filter(ending=ending, recorded_at=None).delete()
            return
        try:
            _record(ending, now=now)
        except NotYet:
            since = max(ending.created_at, midnight(ending.ends_on))
            pause = min(max(now - since, SHORTEST_PAUSE), LONGEST_PAUSE)
            due_at = max(now + pause, since)
            FinalReading.objects.update_or_create(ending=ending, defaults={"due_at": due_at})


def record_due_final_readings(*, now: datetime) -> None:
    for ending_id in FinalReading.objects.filter(due_at__lte=now).values_list("pk", flat=True):
        await_final_reading(ending_id, now=now)


@transaction.atomic
def record_final_readings_of_move(move_id: UUID, *, now: datetime) -> list[FinalReading]:
    """Raises `NotYet` while readings are awaited."""
    endings = move_endings(move_id)
    lock_contracts([ending.contract_id for ending in endings])
    in_lock_order = sorted(endings, key=lambda ending: ending.contract.connection_id)
    return [_record(ending, now=now) for ending in in_lock_order]


def _record(ending: Ending, *, now: datetime) -> FinalReading:
    if recorded := FinalReading.objects.filter(ending=ending).exclude(recorded_at=None).first():
        return recorded
    ean, year = ending.contract.connection_id, _last_year(ending.contract, ending)
    if now < year.ends_at:
        raise NotYet(f"{ending.contract} does not end until {year.end}.")
    usage = read_usage([ean], year)
    if missing := int((usage.imports.missing | usage.exports.missing).sum()):
        deadline = year.end + DAY * min(settings.KESTREL_ESTIMATE_AFTER_DAYS, LONGEST_WAIT_DAYS)
        if timezone.localdate(now) < deadline:
            raise NotYet(
                f"{missing} quarters of an hour of {ean} are missing. They are awaited until "
                f"{deadline}, and then estimated."
            )
        estimate_gaps(ean, period=year, now=now)
        usage = read_usage([ean], year)
    [displays] = registers_near([(ean, year.ends_at)]).values()
    registers = {display.direction: display.total for display in displays}
    reading = FinalReading(
        ending=ending,
        recorded_at=now,
        estimated_intervals=int((usage.imports.estimated | usage.exports.estimated).sum()),
        import_register=registers.get(Direction.IMPORT),
        export_register=registers.get(Direction.EXPORT),
    )
    reading.save()
    publish(
        FinalReadingRecorded(
            contract_id=ending.contract_id,
            ean=ean,
            ending_id=ending.id,
            ends_on=ending.ends_on,
            estimated=reading.estimated_intervals > 0,
        )
    )
    return reading


def _last_year(contract: Contract, ending: Ending) -> Period:
    """Without its days before a takeover, which are never guessed at."""
    last_day = ending.ends_on - DAY
    start = max(contract.anniversary_by(last_day), min(contract.kept_from, last_day))
    return Period(start, ending.ends_on)
