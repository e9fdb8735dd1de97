"""iDEAL through Mollie's Payments API (v2), with Mollie's own client."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from importlib.util import find_spec
from typing import Any

from django.conf import settings
from django.utils import timezone

from apps.billing.collection.models import OnlinePayment
from kestrel.core.money import cents

from .interface import (
    Checkout,
    Provider,
    ProviderFailed,
    ProviderRefused,
    Report,
    Settlement,
    Started,
)

# Any other, such as `pending`, has no outcome yet.
OUTCOMES = {
    "paid": OnlinePayment.Status.PAID,
    "canceled": OnlinePayment.Status.CANCELED,
    "expired": OnlinePayment.Status.EXPIRED,
    "failed": OnlinePayment.Status.FAILED,
}
LOCALES = {"nl": "nl_NL", "en": "en_US"}
BANK_REFERENCE = re.compile(r"\d{5,10}\.\d{4}\.\d{2}")
LARGEST_PAGE = 250


class Mollie(Provider):
    name = "mollie"
    method = "iDEAL"

    def start(self, checkout: Checkout) -> Started:
        asked = {
            "amount": {"currency": "EUR", "value": f"{checkout.amount:.2f}"},
            "description": checkout.description,
            "method": "ideal",
            "locale": LOCALES[checkout.language],
            "redirectUrl": checkout.return_url,
            "webhookUrl": checkout.webhook_url,
        }
        with _client() as client:
            made = client.payments.create(asked, idempotency_key=checkout.key)
            return Started(reference=made["id"], checkout_url=made["_links"]["checkout"]["href"])

    def report(self, reference: str) -> Report:
        with _client() as client:
            payment = client.payments.get(reference)
            return Report(
                status=OUTCOMES.get(payment["status"], OnlinePayment.Status.OPEN),
                paid_on=_day(payment["paidAt"]) if payment.get("paidAt") else None,
                charged_back=_euros(payment.get("amountChargedBack")),
                refunded=_euros(payment.get("amountRefunded")),
            )

    def settlements(self) -> list[Settlement]:
        """An API key may not read these."""
        if not settings.KESTREL_MOLLIE_ACCESS_TOKEN:
            return []
        with _client(access_token=settings.KESTREL_MOLLIE_ACCESS_TOKEN) as client:
            return [
                Settlement(
                    reference=each["reference"],
                    paid_out_on=_day(each["settledAt"]),
                    amount=_euros(each["amount"]),
                    fees=_costs(each["periods"]),
                )
                for each in client.settlements.list(limit=LARGEST_PAGE)
                if each["status"] == "paidout"
            ]

    def payout_named(self, *, name: str, text: str) -> str | None:
        found = BANK_REFERENCE.search(text)
        return found[0] if found and "mollie" in f"{name} {text}".lower() else None

    def is_practice(self) -> bool:
        return bool(settings.KESTREL_MOLLIE_KEY.startswith("test_"))

    def lacks(self) -> str | None:
        if not find_spec("mollie"):
            return "Install its client: pip install 'kestrel[mollie]'."
        if not settings.KESTREL_MOLLIE_KEY.startswith(("live_", "test_")):
            return "Set KESTREL_MOLLIE_KEY to an API key, which starts with live_ or test_."
        return None


@contextmanager
def _client(*, access_token: str = "") -> Iterator[Any]:
    from mollie.api import error as errors
    from mollie.api.client import Client

    client = Client(settings.KESTREL_MOLLIE_URL, settings.KESTREL_PROVIDER_TIMEOUT_SECONDS, retry=0)
    try:
        if access_token:
            client.set_access_token(access_token)
        else:
            client.set_api_key(settings.KESTREL_MOLLIE_KEY)
        yield client
    except errors.RequestSetupError:  # Its message quotes the key.
        raise ProviderFailed("Mollie's key or access token is not well formed.") from None
    except (errors.NotFoundError, errors.UnprocessableEntityError) as error:
        raise ProviderRefused(f"Mollie said: {error}") from error
    except errors.Error as error:
        raise ProviderFailed(f"Mollie failed: {error}") from error
    except (LookupError, TypeError, ValueError, ArithmeticError) as error:
        raise ProviderRefused(f"Mollie's answer cannot be read: {error!r}") from error


def _euros(amount: Mapping[str, str] | None) -> Decimal:
    return Decimal(amount["value"] if amount else 0)


def _day(moment: str) -> date:
    return timezone.localdate(datetime.fromisoformat(moment))


def _costs(years: Mapping[str, Any]) -> Decimal:
    """They are listed per year and month, in hundredths of a cent."""
    months = [month for year in years.values() for month in year.values()]
    costs = [_euros(cost["amountGross"]) for month in months for cost in month.get("costs", [])]
    return cents(Fraction(sum(costs)))
