"""A span of usage in words and units: the rows that the chart and the table both show."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from django.utils import timezone
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from apps.portal import wording
from apps.portal.queries.usage import Point
from apps.portal.sums import Sums
from apps.portal.zooms import Zoom
from kestrel.core import notation
from kestrel.core.notation import in_units
from kestrel.core.periods import Period

# How a bar is found again a year earlier.
SAME_BAR = {Zoom.DAY: "%H:%M", Zoom.WEEK: "%w", Zoom.MONTH: "%d", Zoom.YEAR: "%m", Zoom.YEARS: "%Y"}
TITLES = {Zoom.WEEK: "D j M", Zoom.MONTH: "D j M", Zoom.YEAR: "F Y", Zoom.YEARS: "Y"}
TICKS = {Zoom.WEEK: "D", Zoom.MONTH: "j", Zoom.YEAR: "M", Zoom.YEARS: "Y"}


@dataclass(frozen=True)
class Row:
    """Amounts are in kWh or m³, and None where there are no figures."""

    zoom: Zoom
    point: Point
    cost: Decimal | None = None
    earlier: "Row | None" = None

    @property
    def starts_at(self) -> datetime:
        return timezone.localtime(self.point.starts_at)

    @property
    def day(self) -> date:
        return self.starts_at.date()

    @property
    def title(self) -> str:
        if self.zoom != Zoom.DAY:
            return str(capfirst(notation.day(self.day, TITLES[self.zoom])))
        return notation.clock_span(self.point.starts_at, self.point.ends_at)

    @property
    def tick(self) -> str:
        if self.zoom == Zoom.DAY:
            return clock_tick(self.starts_at)
        is_skipped = self.zoom == Zoom.MONTH and self.day.day % 2 == 0
        return "" if is_skipped else notation.day(self.day, TICKS[self.zoom])

    @property
    def is_shown(self) -> bool:
        return bool(self.point.due or any(self.point.tally.beyond))

    @property
    def imported(self) -> Decimal | None:
        return in_units(self.point.tally.counted.imported) if self.point.has_figures else None

    @property
    def exported(self) -> Decimal | None:
        return in_units(self.point.tally.counted.exported) if self.point.has_figures else None

    @property
    def off_peak(self) -> Decimal | None:
        low = self.point.off_peak
        return in_units(low.counted.imported) if low and self.point.has_figures else None

    @property
    def normal(self) -> Decimal | None:
        return None if self.off_peak is None else (self.imported or 0) - self.off_peak

    @property
    def notes(self) -> list[str]:
        point, totals = self.point, self.point.tally
        notes = []
        if point.missing:
            notes.append(_("Some readings are missing") if point.has_figures else _("No readings"))
        elif point.due and not point.is_complete:
            notes.append(_("Incomplete"))
        if totals.estimated.intervals:
            notes.append(_("Partly estimated") if totals.measured.intervals else _("Estimated"))
        if totals.beyond.intervals:
            amount = notation.number(in_units(totals.beyond.imported), 3)
            notes.append(_("%(amount)s estimated, not counted") % {"amount": amount})
        return notes


def clock_tick(local: datetime) -> str:
    return "" if local.minute or local.hour % 3 else f"{local:%H:%M}"


def remarks_on(total: Row, unit: str) -> list[str]:
    """What a reader should know about gaps and estimates in a total."""
    totals, remarks = total.point.tally, []
    if total.point.missing and total.point.has_figures:
        text = _("Readings are missing for %(time)s. That use is not in these figures.")
        remarks.append(text % {"time": wording.quarters(total.point.missing)})
    if totals.estimated.intervals:
        text = _("%(amount)s of this is estimated, until the meter's own readings arrive.")
        remarks.append(text % {"amount": notation.volume(totals.estimated.imported, unit)})
    if totals.beyond.intervals:
        text = _("After the last reading we estimate another %(amount)s, which is not counted yet.")
        remarks.append(text % {"amount": notation.volume(totals.beyond.imported, unit)})
    return remarks


def beside(rows: Sequence[Row], earlier: Sequence[Row]) -> list[Row]:
    known = {_bar(row): row for row in earlier if row.point.has_figures}
    return [Row(row.zoom, row.point, row.cost, known.get(_bar(row))) for row in rows]


def total_of(rows: Sequence[Row], period: Period) -> Row:
    points = [row.point for row in rows]
    lows = [point.off_peak for point in points if point.off_peak]
    whole = Point(
        period.starts_at,
        period.ends_at,
        Sums.total(point.tally for point in points),
        sum(point.due for point in points),
        Sums.total(lows) if lows else None,
    )
    return Row(rows[0].zoom, whole)


def percent_more_than_earlier(rows: Sequence[Row]) -> Decimal | None:
    """Over the bars that are complete in both years, so that a gap is no saving."""
    pairs = [
        (row.point.tally.counted.imported, row.earlier.point.tally.counted.imported)
        for row in rows
        if row.earlier and row.point.is_complete and row.earlier.point.is_complete
    ]
    now, before = sum(pair[0] for pair in pairs), sum(pair[1] for pair in pairs)
    return Decimal(100) * (now - before) / before if before else None


def _bar(row: Row) -> str:
    return row.starts_at.strftime(SAME_BAR[row.zoom])
