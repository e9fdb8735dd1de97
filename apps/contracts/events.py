from datetime import date
from uuid import UUID

from kestrel.events.bus import Command, Event


class _ContractEvent(Event):
    contract_id: str
    ean: str

    @property
    def subject(self) -> str:
        return self.contract_id


class ContractSigned(_ContractEvent):
    """Supply is agreed. `follows` is the contract before a move or a change of product."""

    customer_id: str
    product: str
    starts_on: date
    ends_on: date | None
    follows: str | None


class ContractEnded(_ContractEvent):
    """A contract got an end date, which may lie ahead. The ending can still be revoked."""

    ending_id: UUID
    ends_on: date
    cause: str


class ContractReopened(_ContractEvent):
    """An ending was revoked. Where another takes its place, a `ContractEnded` follows."""

    ending_id: UUID


class ContractCanceled(_ContractEvent):
    """A contract was called off as a whole, and supplies no day."""


class ConnectionChanged(Event):
    """A connection has another capacity, or other off-peak hours."""

    ean: str

    @property
    def subject(self) -> str:
        return self.ean


class PricesChanged(Event):
    """A product's prices differ from `starts_on`. A correction mends a mistake."""

    product: str
    version: int
    starts_on: date
    correction: bool

    @property
    def subject(self) -> str:
        return self.product


class _PriceMailing(Command):
    product: str
    version: int
    starts_on: date
    after_customer_id: str = ""

    @property
    def subject(self) -> str:
        return self.product


class SendPriceNotices(_PriceMailing):
    """Mails some of a product's customers, in order of id, and asks again for the rest."""


class MailPriceChange(Command):
    """For billing: tells these customers what a product's new prices mean for them."""

    product: str
    version: int
    starts_on: date
    customer_ids: tuple[str, ...]

    @property
    def subject(self) -> str:
        return self.product


class MailRollover(Command):
    """For billing: tells a customer what the product after their fixed term will cost."""

    contract_id: str
    product: str
    starts_on: date
    mail_key: str

    @property
    def subject(self) -> str:
        return self.contract_id


class SendPriceWithdrawals(_PriceMailing):
    """Tells some of a product's customers that a change is off, and asks again for the rest."""


class _MoveCommand(Command):
    """A move's id is that of its saga. Each command covers all the contracts that move."""

    saga_id: UUID

    @property
    def subject(self) -> str:
        return str(self.saga_id)


class AskMarketAboutMove(_MoveCommand):
    """For switching: has the market's requests match the move as it is now, or as it has ended."""


class EndOldContract(_MoveCommand):
    """Ends supply at the old address, provisionally."""


class ReopenOldContract(_MoveCommand):
    """Revokes that ending, as far as a next occupant allows."""


class RecordFinalReading(_MoveCommand):
    """For metering. It answers `not_yet` while readings are awaited."""


class IssueFinalInvoice(_MoveCommand):
    """For billing. It answers `not_yet` while the invoice is held."""


class CreditFinalInvoice(_MoveCommand):
    """For billing: credits the move's final invoice, if there is one."""


class StartNewContract(_MoveCommand):
    """Signs the reserved contract. It is refused when the address is not connected."""


class CancelNewContract(_MoveCommand):
    """Calls off the new contract, if it was signed."""
