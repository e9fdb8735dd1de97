from datetime import date
from uuid import UUID

from kestrel.events.bus import Event


class FinalReadingRecorded(Event):
    """A contract's last settlement year has no gaps left; some may have been estimated."""

    contract_id: str
    ean: str
    ending_id: UUID
    ends_on: date
    estimated: bool

    @property
    def subject(self) -> str:
        return self.contract_id
