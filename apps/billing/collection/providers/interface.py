"""What Kestrel asks of a payment provider. A provider leaves the database alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, ClassVar, TypeVar

from django.conf import settings
from django.core import checks

from apps.billing.collection.models import OnlinePayment
from kestrel.core.deadlines import DeadlinePassed, call_within
from kestrel.core.refusals import Refusal
from kestrel.core.registry import Registry, some

T = TypeVar("T")

PROVIDERS: Registry["Provider"] = Registry("payment provider", chosen_by="KESTREL_PAYMENT_PROVIDER")


@PROVIDERS.needed_by
def _payments_with(name: str) -> str | None:
    followed = OnlinePayment.objects.filter(provider=name, check_at__isnull=False)
    return some("online payment", followed.values_list("pk", flat=True))


class ProviderFailed(Refusal):
    """It gave no answer that can be used. Asking again later may help."""

    status = 502


class ProviderRefused(ProviderFailed):
    """Its answer is about this one payment, so others can still be asked for."""


@dataclass(frozen=True, kw_only=True)
class Checkout:
    """A payment to start. One `key` must never start two."""

    key: str
    amount: Decimal
    description: str
    language: str
    return_url: str
    # Any POST to it makes Kestrel ask for the report. Its content is not read.
    webhook_url: str


@dataclass(frozen=True, kw_only=True)
class Started:
    reference: str
    checkout_url: str


@dataclass(frozen=True, kw_only=True)
class Report:
    """How a payment stands. The amounts are totals so far, and may go down again."""

    status: OnlinePayment.Status
    paid_on: date | None = None
    charged_back: Decimal = Decimal(0)
    refunded: Decimal = Decimal(0)


@dataclass(frozen=True, kw_only=True)
class Settlement:
    """`amount` went to the supplier's bank, and `fees` were kept, with their VAT."""

    reference: str
    paid_out_on: date
    amount: Decimal
    fees: Decimal


class Provider(ABC):
    # For KESTREL_PAYMENT_PROVIDER. It is stored with each payment, so it must stay.
    name: ClassVar[str]
    # What customers know it as, in any language.
    method: ClassVar[str]

    def __init_subclass__(cls) -> None:
        PROVIDERS.declare(cls.name, cls())

    @abstractmethod
    def start(self, checkout: Checkout) -> Started: ...

    @abstractmethod
    def report(self, reference: str) -> Report: ...

    def settlements(self) -> Sequence[Settlement]:
        """The latest that were paid out. Without them, staff enter each payout's fees."""
        return []

    def payout_named(self, *, name: str, text: str) -> str | None:
        """The settlement's reference, if a credit from this name with this text is a payout."""
        return None

    def is_practice(self) -> bool:
        """Whether no money moves, which the payer is then told."""
        return False

    def lacks(self) -> str | None:
        """What has to be set or installed before it can work."""
        return None


def chosen_provider() -> Provider | None:
    return PROVIDERS.get(settings.KESTREL_PAYMENT_PROVIDER)


def ask(question: Callable[[], T]) -> T:
    """Every call to a provider goes through this, in no transaction."""
    try:
        return call_within(settings.KESTREL_PROVIDER_TIMEOUT_SECONDS, question)
    except DeadlinePassed as error:
        raise ProviderFailed(f"The payment provider gave no answer. {error}") from error


def check_choice(**options: Any) -> list[checks.Error]:
    if not ((provider := chosen_provider()) and (fault := provider.lacks())):
        return []
    return [checks.Error(f"KESTREL_PAYMENT_PROVIDER is {provider.name}. {fault}")]
