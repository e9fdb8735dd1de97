"""Whether the use that a reading by hand implies can be right. No database here."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.metering.amounts import unit_of
from apps.metering.estimation.method import A_YEAR
from apps.metering.estimation.shapes import shape_of
from apps.metering.queries.sites import USUAL_YEARLY_USE, Site
from apps.metering.registers.advances import FASTEST_ROLLOVER, Advance, Reading, rises
from apps.metering.registers.filling import fill
from apps.metering.store import grid
from apps.metering.store.channels import Direction
from apps.metering.store.grid import Integers
from apps.metering.store.packing import CODE, IntervalData
from kestrel.core import notation

# So many times the expected use, plus this share of a year's: a short time says little.
UNUSUAL_ABOVE, DOUBTFUL_ABOVE, UNUSUAL_BELOW = (2, 0.04), (3, 0.2), (0.25, -0.01)
# Without a capacity, no quarter-hour holds more than a year's use over this.
FEWEST_SLOTS_FOR_A_YEAR = 180
# One register with more of the use than this is lopsided.
LOPSIDED = 0.9


class Verdict(IntEnum):
    USUAL = 0
    UNUSUAL = 1  # ask again
    DOUBTFUL = 2  # a customer's waits for staff
    IMPOSSIBLE = 3


Remark = tuple[Verdict, str]


def share_of_year(site: Site, direction: Direction, slots: Integers) -> float:
    shape = shape_of(site.commodity, direction)
    return float(shape(slots).sum() / shape(A_YEAR).sum())


@dataclass(frozen=True)
class Use:
    """From one reading of a meter to its next. Amounts are in Wh or litres."""

    site: Site
    direction: Direction
    first: Reading
    second: Reading
    per_year: int
    is_private: bool  # the stored one of the two is another occupant's, so no figure may show

    @property
    def parts(self) -> list[int]:
        return [round(each * self.second.multiplier) for each in rises(self.first, self.second)]

    @property
    def total(self) -> int:
        return sum(self.parts)

    @property
    def slots(self) -> Integers:
        return np.arange(self.first.boundary, max(self.second.boundary, self.first.boundary + 1))

    @property
    def expected(self) -> int:
        return round(self.per_year * share_of_year(self.site, self.direction, self.slots))

    @property
    def is_lopsided(self) -> bool:
        return len(self.parts) == 2 and max(self.parts) > LOPSIDED * self.total

    def spread(self) -> Integers:
        """Over `slots`, as it will be billed where nothing finer is known."""
        start, count = self.first.boundary, len(self.slots)
        normal = self.parts[0] if len(self.parts) == 2 else None
        empty = np.zeros(count, np.int64)
        return fill(
            IntervalData(empty, empty.astype(CODE), empty),
            start,
            [Advance(start, start + count, self.total, normal)],
            shape_of(self.site.commodity, self.direction),
            self.site.off_peak_from,
        ).values

    def __str__(self) -> str:
        unit = unit_of(self.site.commodity)
        words = {
            "amount": notation.quantity(notation.in_units(self.total), unit, 0),
            "first": notation.day(timezone.localdate(self.first.read_at)),
            "last": notation.day(timezone.localdate(self.second.read_at)),
        }
        if self.direction == Direction.EXPORT:
            return _("That means %(amount)s fed in from %(first)s to %(last)s.") % words
        return _("That means %(amount)s used from %(first)s to %(last)s.") % words


def remarks_on(use: Use, *, looks_back: bool) -> Iterator[Remark]:
    """`looks_back` says that the reading in question is the second of the two."""
    if min(use.parts) < 0:
        yield _fall(use, looks_back=looks_back)
        return
    # Panels may be new, so export that nobody foresaw is held against a usual year.
    year = use.per_year or USUAL_YEARLY_USE[use.site.commodity] * 1000
    expected = year * share_of_year(use.site, use.direction, use.slots)
    capacity = use.site.capacity or max(year // FEWEST_SLOTS_FOR_A_YEAR, FASTEST_ROLLOVER)

    def limit(factor: float, share: float) -> float:
        return expected * factor + year * share

    # A date says nothing of the hour, hence the extra day.
    if use.total > capacity * (len(use.slots) + grid.USUAL_DAY):
        yield Verdict.IMPOSSIBLE, _("That is more than this connection can carry in that time.")
    elif use.total > limit(*DOUBTFUL_ABOVE):
        yield Verdict.DOUBTFUL, _("That is far more than we expect.")
    elif use.total > limit(*UNUSUAL_ABOVE):
        yield Verdict.UNUSUAL, _("That is more than we expect.")
    elif use.per_year and use.total < limit(*UNUSUAL_BELOW):
        yield Verdict.UNUSUAL, _("That is much less than we expect.")
    else:
        return
    if use.per_year and not use.is_private:
        amount = notation.quantity(notation.in_units(use.expected), unit_of(use.site.commodity), 0)
        yield Verdict.USUAL, _("About %(amount)s would be usual.") % {"amount": amount}


def _fall(use: Use, *, looks_back: bool) -> Remark:
    if use.is_private:
        return Verdict.DOUBTFUL, _("That does not fit the other readings of this meter.")
    other = use.first if looks_back else use.second
    values = [other.total]
    if len(use.parts) == 2:
        values = [other.normal or 0, other.off_peak or 0]
    place = use.parts.index(min(use.parts))
    names = [_("The normal register"), _("The off-peak register")]
    words = {
        "register": names[place] if len(values) == 2 else _("The reading"),
        "value": notation.exact(notation.in_units(values[place])),
        "day": notation.day(timezone.localdate(other.read_at)),
    }
    if use.direction == Direction.EXPORT:
        words["register"] = _("%(register)s for feed-in") % words
    if looks_back:
        text = _("%(register)s is lower than the last reading: %(value)s on %(day)s.")
    else:
        text = _("%(register)s is higher than a later reading: %(value)s on %(day)s.")
    return Verdict.IMPOSSIBLE, text % words
