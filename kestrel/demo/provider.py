"""The demo's payment provider. Only the demo loads it."""

from datetime import datetime
from decimal import Decimal
from urllib.parse import urlsplit

from django.utils import timezone

from apps.billing.collection import operations, queries
from apps.billing.collection.models import OnlinePayment
from apps.billing.collection.operations import providers

FEE = Decimal("0.39")
PAYS_OUT_AS = "Demo payments"


class Practice(providers.Provider):
    """It has no bank to go to, so it sends the payer straight back, as having paid."""

    name = "practice"
    method = "Demo"

    def start(self, checkout: providers.Checkout) -> providers.Started:
        return providers.Started(
            reference=checkout.key, checkout_url=urlsplit(checkout.return_url).path
        )

    def report(self, reference: str) -> providers.Report:
        return providers.Report(status=OnlinePayment.Status.PAID)

    def payout_named(self, *, name: str, text: str) -> str | None:
        return text if name == PAYS_OUT_AS else None

    def is_practice(self) -> bool:
        return True


def pay_online(customer_id: str, *, now: datetime) -> None:
    """All that this customer has been asked to pay themselves."""
    own = queries.position(customer_id, today=timezone.localdate(now))
    asked = queries.payable_of(own, own.to_transfer)
    if asked.link:
        payment = operations.start_payment(
            asked.link.token, provider=Practice(), amount=asked.amount, now=now
        )
        operations.check_payment(payment, now=now)
