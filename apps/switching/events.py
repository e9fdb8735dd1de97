from datetime import date
from uuid import UUID

from kestrel.events.bus import Command, Event


class _SignUpEvent(Event):
    signup_id: str

    @property
    def subject(self) -> str:
        return self.signup_id


class SignUpSubmitted(_SignUpEvent):
    """Someone asks for supply. Nothing goes to the market before their address is checked."""

    email_checked: bool


class SignUpConfirmed(_SignUpEvent):
    """These contracts are signed. It comes again when a rejected supply gets through later."""

    customer_id: str
    contract_ids: tuple[str, ...]


class SignUpRejected(_SignUpEvent):
    """The market confirmed none of its supplies."""


class SignUpWithdrawn(_SignUpEvent):
    """Its sender has thought better of it."""


class _RequestEvent(Event):
    request_id: int
    kind: str
    ean: str | None
    on: date

    @property
    def subject(self) -> str:
        return self.ean or f"market-request-{self.request_id}"


class MarketRequestOpened(_RequestEvent):
    """For the gateway to take to the market. `reverses` is a confirmed request to take back."""

    reverses: int | None


class MarketRequestClosed(_RequestEvent):
    """It was confirmed, rejected or withdrawn, or it expired."""

    status: str


class MarketPollDue(Event):
    """It is time for the gateway to fetch what the market has for us."""

    @property
    def subject(self) -> str:
        return "market-gateway"


class _SagaCommand(Command):
    saga_id: UUID

    @property
    def subject(self) -> str:
        return str(self.saga_id)


class SignContracts(_SagaCommand):
    """Signs a contract for each of a sign-up's supplies that the market has confirmed."""


class SettleEnding(_SagaCommand):
    """Makes a notice firm, on the market's date. It is refused if the market did not confirm."""
