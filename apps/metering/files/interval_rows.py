"""What one row of an interval layout says."""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta

from msgspec import Struct

from apps.contracts.models import Commodity
from apps.metering.amounts import in_thousandths
from apps.metering.files.layouts import ESTIMATED, ZERO_IF_EMPTY, IntervalLayout
from apps.metering.schemas import Direction
from apps.metering.store.grid import QUARTER
from apps.metering.store.packing import LARGEST_VALUE
from apps.metering.validation.screening import BadValue
from kestrel.core.periods import DAY
from kestrel.core.tables import BadRow, Row, Table, instants

HOUR = timedelta(hours=1)
ELECTRICITY, GAS = Commodity.ELECTRICITY.value, Commodity.GAS.value
UNITS = {ELECTRICITY: "kWh", GAS: "m3"}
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
    def __init__(self, layout: IntervalLayout, table: Table) -> None:
        self.layout = layout
        self.volumes = [
            (present, commodity, direction)
            for columns, commodity, direction in VOLUMES
            if (present := [column for column in columns if column in table])
        ]
        self.stamp = "start" if "start" in table else "end"
        self.stamp_time = f"{self.stamp}_time" if f"{self.stamp}_time" in table else ""
        self.has_both_ends = "start" in table and "end" in table

    def read(self, row: Row) -> Iterator[Interval]:
        """Nothing for an empty value: that is a gap, and never a zero."""
        moment = row.moment(self.stamp, self.stamp_time)
        length = _length(row, moment) if self.has_both_ends else None
        length = length or row.choice("resolution", RESOLUTIONS)
        is_bare_date = moment.time() == time.min and not row.shows_time(self.stamp)
        quality = row.choice("quality", self.layout.qualities)
        for columns, commodity, direction in self.volumes:
            commodity = commodity or row.choice("unit", {"kwh": ELECTRICITY, "m3": GAS})
            filled = [column for column in columns if row.has(column)]
            if not filled and quality != ZERO_IF_EMPTY:
                continue
            if filled and filled != columns and not self.layout.one_rate_per_row:
                raise BadRow("it has a value for one rate and none for the other.")
            direction = direction or row.choice("direction", self.layout.directions)
            units = _units(row, filled, UNITS[commodity])
            estimated = quality == ESTIMATED
            yield Interval(
                moment, row.number, commodity, direction, length, estimated, units, is_bare_date
            )


def _units(row: Row, columns: list[str], unit: str) -> int:
    units = 0
    for column in columns:
        value = row.decimal(column, unit)
        units += in_thousandths(value)
        if value < 0 or units > LARGEST_VALUE:
            fault = "negative" if value < 0 else "too large"
            raise BadValue(f"{row.table.heading(column)}: {value} is {fault}.")
    return units


def _length(row: Row, start: datetime) -> timedelta:
    """On the clock's face, 02:45 to 02:00 and 01:45 to 03:00 are quarters of an hour too."""
    end = row.moment("end", "end_time" if "end_time" in row.table else "")
    on_the_face = end.replace(tzinfo=None) - start.replace(tzinfo=None)
    if on_the_face == DAY:
        return DAY
    if on_the_face == QUARTER:
        return QUARTER
    (first, last), _ = instants([start, end])
    if isinstance(first, datetime) and isinstance(last, datetime):
        length = last.astimezone(UTC) - first
    else:
        length = on_the_face % HOUR or HOUR
    if length not in RESOLUTIONS.values():
        raise BadRow(f"an interval cannot run from {start} to {end}.")
    return length
