from datetime import date, datetime

from apps.metering.store.channels import Direction
from apps.metering.store.grid import QUARTER
from kestrel.events.bus import Event

QUALITY_LETTERS = "-ecsmx"  # in the order of `Quality`
READINGS_AT_ONCE = 5000  # the batch of a subscriber that spends a few statements on all of them


class ReadingReceived(Event):
    """Quarter-hours of one channel and one local day were added or corrected.

    `values` are the Wh, or litres of gas, that now hold from `startsAt` on. `qualities` has a
    letter for each: m measured, s spread from an hour or less, c spread from more, e estimated,
    x edited by staff, and - missing (its value is 0). `version` is the channel's, after the change.
    """

    ean: str
    direction: Direction
    version: int
    day: date
    starts_at: datetime
    values: list[int]
    qualities: str

    @property
    def subject(self) -> str:
        return self.ean

    @property
    def ends_at(self) -> datetime:
        return self.starts_at + QUARTER * len(self.values)

    @property
    def measured_until(self) -> datetime | None:
        """The end of the last interval that is neither missing nor an estimate."""
        length = len(self.qualities.rstrip("-e"))
        return self.starts_at + QUARTER * length if length else None
