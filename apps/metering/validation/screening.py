"""Where a reading is checked before it is stored. A refusal's name is its rejection's code."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import lru_cache

from apps.contracts.models import Commodity
from apps.metering.schemas import MISSING, Registers, Run
from apps.metering.store import grid
from apps.metering.store.channels import Direction, is_ean
from apps.metering.store.packing import LARGEST_VALUE
from apps.metering.store.spreading import start_of_interval
from kestrel.core import limits
from kestrel.core.periods import DAY
from kestrel.core.refusals import Refusal, TooLarge

EARLIEST, LATEST = datetime(2000, 1, 2, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
COARSEST = timedelta(days=366)
# An interval may still be under way, but a day's value would put usage in hours that are to come.
LONGEST_AHEAD = timedelta(hours=1)
FAST_CLOCK = timedelta(minutes=15)  # how far a sender's own clock may be ahead
LARGEST_REGISTER = 10**9
LONGEST_SERIAL = 100


class BadEan(Refusal):
    pass


class BadValue(Refusal):
    pass


class BadResolution(Refusal):
    pass


class BadMeter(Refusal):
    pass


class NoOffset(Refusal):
    pass


class OffGrid(Refusal):
    pass


class OutOfRange(Refusal):
    pass


class InTheFuture(Refusal):
    pass


class WrongUnit(Refusal):
    pass


class TooManyIntervals(TooLarge):
    pass


def check_size(runs: Sequence[Run]) -> None:
    resolutions = {run.resolution for run in runs}
    widths = {each: max(min(each, COARSEST) // grid.QUARTER, 1) for each in resolutions}
    size = sum([len(run.values) * widths[run.resolution] for run in runs])
    limits.INTERVALS.check(size, TooManyIntervals)


def check_run(run: Run, now: datetime) -> None:
    _check_origin(run, now)
    _check_start(run.starts_at)
    if run.resolution != grid.QUARTER:
        _check_resolution(run.resolution, len(run.values))
    if run.direction == Direction.EXPORT and run.commodity == Commodity.GAS:
        raise WrongUnit("Gas has no export.")
    values, last = run.values, len(run.values) - 1
    if last < 0:
        raise BadValue("The run has no values.")
    lowest, highest = (values.argmin(), values.argmax()) if last else (0, 0)
    if values.item(lowest) < MISSING or values.item(highest) > LARGEST_VALUE:
        raise BadValue(f"A value lies from 0 to {LARGEST_VALUE // 1000:,}.")
    while last and values.item(last) == MISSING:
        last -= 1
    if run.starts_at > now or (last and _starts_after(run, last, now)):
        which = f"Value {last + 1} of the run from " if last else "The interval at "
        raise InTheFuture(f"{which}{run.starts_at.isoformat()} starts in the future.")
    if run.resolution > LONGEST_AHEAD and _starts_after(run, last + 1, now + LONGEST_AHEAD):
        raise InTheFuture(
            f"The interval at {start_of_interval(run, last).isoformat()} is not over."
        )


@lru_cache(maxsize=256)  # a fleet's readings start together; a refusal is never cached
def _check_start(start: datetime) -> None:
    _check_instant("intervalStart", start)
    if not grid.is_on_grid(start):
        raise OffGrid(f"{start.isoformat()} is not on a whole quarter of an hour.")


def _starts_after(run: Run, number: int, now: datetime) -> bool:
    beyond_calendar = number > (LATEST - run.starts_at) / run.resolution
    return beyond_calendar or start_of_interval(run, number) > now


def check_registers(reading: Registers, now: datetime) -> None:
    _check_origin(reading, now)
    _check_instant("readAt", reading.read_at)
    if reading.read_at > now + FAST_CLOCK:
        raise InTheFuture(f"{reading.read_at.isoformat()} lies in the future.")
    _check_meter(reading)
    electricity = [
        (reading.import_normal, reading.import_off_peak, reading.import_total),
        (reading.export_normal, reading.export_off_peak, reading.export_total),
    ]
    given = [value for values in electricity for value in values if value is not None]
    if reading.m3 is not None:
        if given:
            raise WrongUnit("A reading is of electricity or of gas (m3), not of both.")
        given = [reading.m3]
    if not given:
        raise BadValue("The reading has no register.")
    if not all(value.is_finite() and 0 <= value < LARGEST_REGISTER for value in given):
        raise BadValue(f"A register is a number from 0 up to {LARGEST_REGISTER:,}.")
    for normal, off_peak, total in electricity:
        split = (normal or 0) + (off_peak or 0)
        if total is not None and (normal, off_peak) != (None, None) and total != split:
            raise BadValue(f"The normal and off-peak registers add to {split}, not to {total}.")


def _check_origin(reading: Run | Registers, now: datetime) -> None:
    if not is_ean(reading.ean):
        raise BadEan(f"An EAN has 18 digits, unlike {reading.ean[:40]!r}.")
    if reading.recorded_at:
        _check_instant("recordedAt", reading.recorded_at)
        if reading.recorded_at > now + FAST_CLOCK:
            raise InTheFuture(f"recordedAt {reading.recorded_at.isoformat()} lies in the future.")


def _check_instant(name: str, instant: datetime) -> None:
    if instant.tzinfo is None:
        raise NoOffset(f"{name} {instant.isoformat()} needs an offset, such as +01:00 or Z.")
    if not EARLIEST <= instant < LATEST:
        raise OutOfRange(f"{name} {instant.isoformat()} is not between 2000 and 2100.")


def _check_resolution(resolution: timedelta, count: int) -> None:
    if not timedelta(0) < resolution <= COARSEST:
        raise BadResolution(
            f"A resolution is more than nothing and at most {COARSEST // DAY} days."
        )
    if max(resolution, grid.QUARTER) % min(resolution, grid.QUARTER):
        raise BadResolution("A resolution divides a quarter of an hour, or is a multiple of it.")
    if resolution < grid.QUARTER and resolution * count % grid.QUARTER:
        raise OffGrid("A run that is finer than PT15M has to cover whole quarters of an hour.")


def _check_meter(reading: Registers) -> None:
    if len(reading.meter) > LONGEST_SERIAL or not reading.meter.isprintable():
        raise BadMeter(f"A meter's serial number has at most {LONGEST_SERIAL} visible characters.")
    multiplier = Decimal(1) if reading.multiplier is None else reading.multiplier
    if not (
        multiplier.is_finite() and 0 < multiplier <= 10_000 and round(multiplier, 4) == multiplier
    ):
        raise BadMeter("A multiplier lies from 0.0001 to 10,000, with at most four decimals.")
    if reading.digits is not None and not 3 <= reading.digits <= 9:
        raise BadMeter("A meter has 3 to 9 digits before the decimal point.")
