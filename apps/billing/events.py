from datetime import date
from decimal import Decimal

from kestrel.events.bus import Command, Event


class InvoiceIssued(Event):
    """An invoice or a credit note was issued and booked. `total` is negative for a refund."""

    number: str
    kind: str
    contract_id: str
    customer_id: str
    starts_on: date
    ends_on: date
    issued_on: date
    due_on: date
    total: Decimal

    @property
    def subject(self) -> str:
        return self.contract_id


class RunBillingBatch(Command):
    """Bill one batch of a bill run, unless that has been done."""

    batch_id: int

    @property
    def subject(self) -> str:
        return f"billing-batch-{self.batch_id}"
