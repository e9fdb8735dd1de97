"""What one row of an interval layout says."""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta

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
from kestrel.core.tables import BadRow, Row, Table, keyword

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
    (["kwh"], ELECTRICITY, None),
    (["m3"], GAS, None),
    (["volume"], None, None),
]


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
        self.has_both_ends = "interval_start" in table and "interval_end" in table
        self.directions = {word: Direction(x) for word, x in layout.words("direction").items()}
        self.qualities = layout.words("quality")
        self.powers = {ELECTRICITY: layout.power(is_gas=False), GAS: layout.power(is_gas=True)}
        self.may_be_gas = bool(layout.form.gas_when)

    def read(self, row: Row) -> Iterator[Interval]:
        """Nothing for an empty value: that is a gap, and never a zero."""
        moment = row.moment(self.stamp, self.stamp_time)
        length = self._length(row, moment) if self.has_both_ends else None
        length = length or row.choice("resolution", RESOLUTIONS)
        is_bare_date = moment.time() == time.min and not row.shows_time(self.stamp)
        quality = row.choice("quality", self.qualities)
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
            direction = direction or row.choice("direction", self.directions)
            units = _units(row, filled, "" if power else SYMBOLS[commodity], power)
            estimated = quality == "estimated"
            yield Interval(
                moment, row.number, commodity, direction, length, estimated, units, is_bare_date
            )

    def _length(self, row: Row, start: datetime) -> timedelta:
        """On the clock's face, 02:45 to 02:00 and 01:45 to 03:00 are quarters of an hour too."""
        end = row.moment("interval_end", "end_time" if "end_time" in row.table else "")
        on_the_face = end.replace(tzinfo=None) - start.replace(tzinfo=None)
        if on_the_face == DAY:
            return DAY
        if on_the_face == QUARTER:
            return QUARTER
        (first, last), _ = self.layout.instants([start, end])
        if isinstance(first, datetime) and isinstance(last, datetime):
            length = last.astimezone(UTC) - first
        else:
            length = on_the_face % HOUR or HOUR
        if length not in RESOLUTIONS.values():
            raise BadRow(f"an interval cannot run from {start} to {end}.")
        return length


def _units(row: Row, columns: list[str], unit: str, power: int) -> int:
    units = 0
    for column in columns:
        value = row.decimal(column, unit)
        units += in_thousandths(value.scaleb(power) if power else value)
        if value < 0 or units > LARGEST_VALUE:
            fault = "negative" if value < 0 else "too large"
            raise BadValue(f"{row.table.heading(column)}: {value} is {fault}.")
    return units
