"""A span of usage in words and units: the rows that the chart and the table both show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal

from django.utils import timezone
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from apps.billing.queries import CostPoint, Shared
from apps.portal import wording
from apps.portal.queries.usage import ExportGaps, Point
from apps.portal.sums import Sums
from apps.portal.zooms import Resolution, Zoom, year_before
from kestrel.core import notation
from kestrel.core.notation import in_units
from kestrel.core.periods import Period

TITLES = {Zoom.WEEK: "D j M", Zoom.MONTH: "D j M", Zoom.YEAR: "F Y", Zoom.YEARS: "Y"}
TICKS = {Zoom.WEEK: "D", Zoom.MONTH: "j", Zoom.YEAR: "M", Zoom.YEARS: "Y"}
# Among the names of rates. No window is nameless.
OFF_PEAK = ""


@dataclass(frozen=True)
class Row:
    """Amounts are in kWh or m³, and None where there are no figures.

    Those of a rate leave out what came from a sharing group, as an invoice does.
    """

    zoom: Zoom
    point: Point
    priced: CostPoint | None = None
    earlier: "Row | None" = None
    shared: Shared | None = None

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
    def full_title(self) -> str:
        """With its date and year, for where the page's period does not give those."""
        if self.zoom.resolution in (Resolution.MONTH, Resolution.YEAR):
            return self.title
        day = notation.short_day(self.day)
        return f"{day} {self.title}" if self.zoom == Zoom.DAY else day

    @property
    def tick(self) -> str:
        if self.zoom == Zoom.DAY:
            return clock_tick(self.starts_at)
        is_skipped = self.zoom == Zoom.MONTH and self.day.day % 2 == 0
        return "" if is_skipped else notation.day(self.day, TICKS[self.zoom])

    @property
    def is_shown(self) -> bool:
        return bool(self.point.due or any(self.point.tally.beyond) or self.priced)

    @property
    def cost(self) -> Decimal | None:
        return self.priced.cost if self.priced else None

    @property
    def imported(self) -> Decimal | None:
        return in_units(self.point.imported)

    @property
    def exported(self) -> Decimal | None:
        return in_units(self.point.exported)

    @property
    def taken(self) -> Decimal | None:
        return in_units(self.shared.taken) if self.shared and self.point.has_figures else None

    @property
    def given(self) -> Decimal | None:
        return in_units(self.shared.given) if self.shared and self.point.has_figures else None

    @property
    def off_peak(self) -> Decimal | None:
        low = self.point.off_peak
        return self._at_rate(OFF_PEAK, low) if low else None

    @property
    def normal(self) -> Decimal | None:
        if self.off_peak is None:
            return None
        return (self.imported or 0) - (self.taken or 0) - self.off_peak

    def in_window(self, name: str) -> Decimal | None:
        return self._at_rate(name, self.point.windows[name])

    def taken_at(self, rate: str) -> int:
        return self.shared.taken_at[rate] if self.shared else 0

    def _at_rate(self, rate: str, used: Sums) -> Decimal | None:
        left = used.counted.imported - self.taken_at(rate)
        return None if self.imported is None else in_units(left)

    def earlier_amount(self, *, in_euros: bool) -> Decimal | None:
        if self.earlier is None:
            return None
        return self.earlier.cost if in_euros else self.earlier.imported

    @property
    def notes(self) -> list[str]:
        point, totals = self.point, self.point.tally
        notes = []
        if point.missing or (self.priced and not point.due and not totals.beyond.intervals):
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
    if total.point.missing_import and total.point.has_figures:
        text = _("Readings are missing for %(time)s. That use is not in these figures.")
        remarks.append(text % {"time": wording.quarters(total.point.missing_import)})
    if total.point.export_gaps.missing and total.point.has_figures:
        text = _("Readings of what you fed in are missing for %(time)s.")
        remarks.append(text % {"time": wording.quarters(total.point.export_gaps.missing)})
    if totals.estimated.intervals:
        text = _("%(amount)s of this is estimated, until the meter's own readings arrive.")
        remarks.append(text % {"amount": notation.volume(totals.estimated.imported, unit)})
    if totals.beyond.intervals:
        text = _("After the last reading we estimate another %(amount)s, which is not counted yet.")
        remarks.append(text % {"amount": notation.volume(totals.beyond.imported, unit)})
    return remarks


def beside(rows: Sequence[Row], earlier: Sequence[Row]) -> list[Row]:
    """Each with the same date and time of a year earlier."""
    known = {
        (row.day, row.starts_at.time()): row
        for row in earlier
        if row.point.has_figures or row.priced
    }
    return [
        replace(row, earlier=known.get((year_before(row.day), row.starts_at.time())))
        for row in rows
    ]


def total_of(rows: Sequence[Row], period: Period) -> Row:
    points = [row.point for row in rows]
    lows = [point.off_peak for point in points if point.off_peak]
    whole = Point(
        period.starts_at,
        period.ends_at,
        Sums.total(point.tally for point in points),
        sum(point.due for point in points),
        Sums.total(lows) if lows else None,
        ExportGaps(*map(sum, zip(*(point.export_gaps for point in points), strict=True))),
    )
    parts = [row.shared for row in rows if row.shared]
    return Row(rows[0].zoom, whole, shared=Shared.total(parts) if parts else None)


def percent_more_than_earlier(rows: Sequence[Row]) -> Decimal | None:
    """Over the bars that are complete in both years, so that a gap is no saving."""
    pairs = [
        (row.point.tally.counted.imported, row.earlier.point.tally.counted.imported)
        for row in rows
        if row.earlier and row.point.is_complete and row.earlier.point.is_complete
    ]
    now, before = sum(pair[0] for pair in pairs), sum(pair[1] for pair in pairs)
    return Decimal(100) * (now - before) / before if before else None
