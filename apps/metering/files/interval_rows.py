"""What one row of an interval layout says."""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from functools import lru_cache

from msgspec import Struct

from apps.contracts.models import Commodity
from apps.metering.amounts import in_thousandths
from apps.metering.files.layouts import MeterLayout
from apps.metering.files.schemas import UNITS
from apps.metering.schemas import Direction
from apps.metering.store.grid import QUARTER
from apps.metering.store.packing import LARGEST_VALUE
from apps.metering.validation.screening import BadValue
from kestrel.core.periods import DAY
from kestrel.core.tables import BadRow, Row, Table, instants, keyword

HOUR = timedelta(hours=1)
ELECTRICITY, GAS = Commodity.ELECTRICITY.value, Commodity.GAS.value
# What a column of units may say: the commodity, and the power of ten that gives kWh or m³.
UNIT_WORDS = {keyword(unit): (GAS if "m3" in unit else ELECTRICITY, n) for unit, n in UNITS.items()}
SYMBOLS = {ELECTRICITY: "kWh", GAS: "m3"}
RESOLUTIONS = {
    "": None,
    **{f"pt{minutes}m": timedelta(minutes=minutes) for minutes in (1, 5, 15, 30, 60)},
    "pt1h": HOUR,
    "p1d": DAY,
}

# The columns that add up to one value, and its direction unless a column gives that.
VOLUMES = [
    (["import_normal", "import_off_peak"], ELECTRICITY, Direction.IMPORT),
    (["export_normal", "export_off_peak"], ELECTRICITY, Direction.EXPORT),
    (["import"], ELECTRICITY, Direction.IMPORT),
    (["export"], ELECTRICITY, Direction.EXPORT),
    (["net"], ELECTRICITY, Direction.IMPORT),
    (["net"], ELECTRICITY, Direction.EXPORT),
    (["kwh"], ELECTRICITY, None),
    (["m3"], GAS, None),
    (["volume"], None, None),
]

# A file repeats the same few thousand values.
_in_thousandths = lru_cache(2**16)(in_thousandths)


class Interval(Struct, frozen=True, gc=False):
    moment: datetime  # its start, or its end where the layout has no start; perhaps naive
    row: int
    commodity: str
    direction: Direction
    length: timedelta | None
    estimated: bool
    units: int  # Wh or litres
    is_bare_date: bool


class IntervalReader:
    def __init__(self, layout: MeterLayout, table: Table) -> None:
        self.layout = layout
        self.volumes = [
            (present, commodity, direction)
            for columns, commodity, direction in VOLUMES
            if (present := [column for column in columns if column in table])
        ]
        stamp = "start" if "interval_start" in table else "end"
        self.stamp = f"interval_{stamp}"
        self.stamp_time = f"{stamp}_time" if f"{stamp}_time" in table else ""
        self.end_time = "end_time" if "end_time" in table else ""
        self.is_end = stamp == "end"
        self.has_both_ends = not self.is_end and ("interval_end" in table or "end_time" in table)
        self.has_lengths, self.has_qualities = "resolution" in table, "quality" in table
        self.export_is_negative = layout.form.export_is_negative or "net" in table
        self.directions = {word: Direction(x) for word, x in layout.words("direction").items()}
        self.only_direction = None if "direction" in table else Direction.IMPORT
        self.qualities = layout.words("quality")
        self.powers = {ELECTRICITY: layout.power(is_gas=False), GAS: layout.power(is_gas=True)}
        self.may_be_gas = bool(layout.form.gas_when)

    def read(self, row: Row) -> Iterator[Interval]:
        """Nothing for an empty value: that is a gap, and never a zero."""
        moment = row.moment(self.stamp, self.stamp_time, is_end=self.is_end)
        length = self._length(row, moment) if self.has_both_ends else None
        if self.has_lengths and not length:
            length = row.choice("resolution", RESOLUTIONS)
        may_be_bare = not self.stamp_time and moment.time() == time.min
        is_bare_date = may_be_bare and not row.shows_time(self.stamp)
        quality = row.choice("quality", self.qualities) if self.has_qualities else "measured"
        if quality == "missing":
            return
        for columns, commodity, direction in self.volumes:
            if not commodity:
                commodity, power = row.choice("unit", UNIT_WORDS)
            else:
                commodity = GAS if self.may_be_gas and self.layout.is_gas(row) else commodity
                power = self.powers[commodity]
            filled = [column for column in columns if row.has(column)]
            if not filled and quality != "zero_if_empty":
                continue
            if filled and filled != columns and not self.layout.form.one_rate_per_row:
                raise BadRow("it has a value for one rate and none for the other.")
            direction = direction or self.only_direction or row.choice("direction", self.directions)
            is_negative = self.export_is_negative and direction == Direction.EXPORT
            units = _units(row, filled, "" if power else SYMBOLS[commodity], power, is_negative)
            estimated = quality == "estimated"
            yield Interval(
                moment, row.number, commodity, direction, length, estimated, units, is_bare_date
            )

    def _length(self, row: Row, start: datetime) -> timedelta:
        """On the clock's face, 02:45 to 02:00 and 01:45 to 03:00 are quarters of an hour too."""
        if "interval_end" in row.table:
            end = row.moment("interval_end", self.end_time, is_end=True)
        else:
            end = row.moment("interval_start", "end_time", is_end=True)
            end += DAY * (end <= start and end.time() == time.min)
        on_the_face = end.replace(tzinfo=None) - start.replace(tzinfo=None)
        if on_the_face == DAY:
            return DAY
        if on_the_face == QUARTER:
            return QUARTER
        (first, last), _ = instants([start, end], self.layout.zone)
        if isinstance(first, datetime) and isinstance(last, datetime):
            length = last.astimezone(UTC) - first
        else:
            length = on_the_face % HOUR or HOUR
        if length not in RESOLUTIONS.values():
            raise BadRow(f"an interval cannot run from {start} to {end}.")
        return length


def _units(row: Row, columns: list[str], unit: str, power: int, is_negative: bool) -> int:
    units = 0
    for column in columns:
        written = row.decimal(column, unit)
        value = -written if is_negative else written
        if value < 0 and column == "net":  # it went the other way
            continue
        units += _in_thousandths(value.scaleb(power) if power else value)
        if value < 0 or units > LARGEST_VALUE:
            fault = "too large" if value >= 0 else "positive" if is_negative else "negative"
            raise BadValue(f"{row.table.heading(column)}: {written} is {fault}.")
    return units
