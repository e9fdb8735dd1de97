"""The provider's account in the ledger, beside its payments, its payouts and the bank."""

from collections.abc import Iterator

from django.db.models import F, QuerySet, Sum

from apps.billing.collection.models import BankLine, OnlinePayment, Payout
from apps.billing.collection.position import ZERO
from apps.billing.ledger.models import Posting, Role
from kestrel.core.periods import DAY

from .bank import known_until

# The longest that a payout is taken to be on its way to the bank.
UNDER_WAY = 7 * DAY


def payouts_without_fees() -> QuerySet[Payout]:
    return Payout.objects.filter(fees=None)


def audit_provider() -> Iterator[str]:
    """Call it in one snapshot."""
    paid = OnlinePayment.objects.filter(status=OnlinePayment.Status.PAID)
    kept = F("amount") - F("charged_back") - F("refunded")
    received = paid.aggregate(sum=Sum(kept, default=ZERO))["sum"]
    came_in = paid.aggregate(sum=Sum("amount", default=ZERO))["sum"]
    fees = Payout.objects.aggregate(sum=Sum("fees", default=ZERO))["sum"]
    lines = BankLine.objects.filter(match=BankLine.Match.PAYOUT)
    paid_out = lines.aggregate(sum=Sum("amount", default=ZERO))["sum"]
    postings = Posting.objects.filter(role=Role.PAYMENT_PROVIDER)
    booked = postings.aggregate(sum=Sum("amount", default=ZERO))["sum"]
    if booked != received - fees - paid_out:
        yield (
            f"Online payments of {received}, less {fees} in fees and {paid_out} paid out, leave"
            f" {received - fees - paid_out} at the provider, but the ledger has {booked}."
        )
    # Not `received`: a chargeback after the last payout rightly leaves the provider short.
    if paid_out + fees > came_in:
        yield (
            f"The provider paid out {paid_out} and kept {fees} in fees, but online payments"
            f" brought in only {came_in}."
        )
    last_day = known_until()
    for payout in Payout.objects.annotate(arrived=Sum("lines__amount")).order_by("paid_out_on"):
        is_late = last_day and payout.paid_out_on + UNDER_WAY < last_day
        if payout.arrived != payout.amount and (payout.arrived or is_late):
            yield (
                f"{payout} of {payout.paid_out_on} is for {payout.amount}, but the statements"
                f" show {payout.arrived or ZERO} of it."
            )
