"""A provider's payouts. Statements book the money, and the provider or staff give the fees."""

from datetime import date
from decimal import Decimal

from apps.billing.collection.models import BankLine, OnlinePayment, Payout
from apps.billing.collection.position import ZERO
from apps.billing.collection.providers import Provider, chosen_provider
from apps.billing.collection.providers.interface import ask
from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import Kind, Role

from .locking import locked


def book_if_payout(line: BankLine) -> bool:
    provider = chosen_provider() if line.amount > 0 and not line.is_return else None
    if reference := provider and provider.payout_named(name=line.name, text=line.text):
        book_payout(line, reference)
    return bool(reference)


def book_payout(line: BankLine, reference: str) -> Payout:
    known = {"paid_out_on": line.booked_on, "amount": line.amount}
    payout, _ = Payout.objects.get_or_create(reference=reference, defaults=known)
    line.payout, line.match = payout, BankLine.Match.PAYOUT
    line.save(update_fields=["payout", "match"])
    _post(str(payout), line.amount, debit=Role.UNMATCHED, on=line.booked_on)
    return payout


@locked()
def set_fees(payout: Payout, fees: Decimal) -> None:
    """Books what differs from the fees that it had."""
    payout.refresh_from_db()
    if more := fees - (payout.fees or ZERO):
        _post(f"Fees of {payout.reference}", more, debit=Role.PROVIDER_FEES, on=payout.paid_out_on)
    payout.fees = fees
    payout.save(update_fields=["fees"])


def fetch_payouts(provider: Provider) -> None:
    """Those from before Kestrel's first payment there are none of its business."""
    paid = OnlinePayment.objects.filter(provider=provider.name, status=OnlinePayment.Status.PAID)
    if not (first := paid.order_by("created_at").first()):
        return
    settlements = ask(provider.settlements)
    with locked():
        for each in settlements:
            if each.paid_out_on >= first.created_at.date():
                reported = {"paid_out_on": each.paid_out_on, "amount": each.amount}
                payout, _ = Payout.objects.update_or_create(reported, reference=each.reference)
                set_fees(payout, each.fees)


def _post(description: str, amount: Decimal, *, debit: Role, on: date) -> None:
    postings = ledger.transfer(amount, debit=debit, credit=Role.PAYMENT_PROVIDER)
    entry = ledger.NewEntry(kind=Kind.BANK, dated_on=on, description=description, postings=postings)
    ledger.post([entry])
