from uuid import UUID

from kestrel.events.bus import Event


class SagaStalled(Event):
    """A compensation keeps failing. The saga is stuck until staff retry it."""

    saga_id: UUID
    process: str
    command: str

    @property
    def subject(self) -> str:
        return str(self.saga_id)
