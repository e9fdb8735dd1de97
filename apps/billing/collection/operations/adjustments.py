"""Changes to a balance that come from neither an invoice nor the bank."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.db.models import Q

from apps.billing.collection import queries
from apps.billing.collection.position import notice, total
from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import Entry, Item, Kind, Recovery, Role
from apps.billing.ledger.queries import reversible, written_off
from apps.billing.models import TaxRow
from apps.contracts import queries as contracts
from apps.contracts.models import Customer
from kestrel.core.money import cents
from kestrel.core.refusals import Conflict, Refusal

from .locking import locked
from .setting_off import set_off


class NotThatMuchOpen(Conflict):
    pass


class AlreadyTakenOver(Conflict):
    pass


class CannotReverse(Conflict):
    pass


class RefundUnderWay(Conflict):
    pass


class UnknownCustomer(Refusal):
    pass


@dataclass(frozen=True, kw_only=True)
class TakenOverItem:
    """What is open of another system's invoice; a credit is negative.

    Without `issued_on`, the customer is taken to have had notice in time for `due_on`.
    """

    customer_id: str
    reference: str
    amount: Decimal
    due_on: date
    issued_on: date | None = None


@locked()
def take_over_items(items: Sequence[TakenOverItem], *, today: date) -> None:
    """All or none. They are debited and reminded of like invoices."""
    customers = {item.customer_id for item in items}
    if unknown := customers - Customer.objects.only("pk").in_bulk(customers).keys():
        raise UnknownCustomer(f"There is no customer {min(unknown)}.")
    earlier = Entry.objects.filter(kind=Kind.TAKEN_OVER, item__customer__in=customers)
    seen = set(earlier.values_list("customer", "reference"))
    for item in items:
        if (key := (item.customer_id, item.reference)) in seen:
            raise AlreadyTakenOver(f"Item {key[1]} of customer {key[0]} is there already.")
        seen.add(key)
    ledger.post(
        [
            ledger.NewEntry(
                kind=Kind.TAKEN_OVER,
                dated_on=item.issued_on or min(today, item.due_on - notice()),
                due_on=item.due_on,
                customer_id=item.customer_id,
                reference=item.reference,
                postings=ledger.transfer(
                    item.amount, debit=Role.RECEIVABLES, credit=Role.TAKEN_OVER
                ),
            )
            for item in items
        ]
    )


@locked()
def grant_goodwill(
    customer_id: str, *, amount: Decimal, reason: str, with_vat: bool = True, today: date
) -> None:
    """Pays the oldest debts. What is left is credit. The amount includes today's VAT, unless it
    makes up for damage rather than lowering a price."""
    contracts.customer(customer_id)
    taxes = TaxRow.objects.filter(starts_on__lte=today).last() if with_vat else None
    rate = taxes.vat if taxes else None
    net = cents(amount / (1 + (rate or 0)))
    postings = [
        ledger.NewPosting(role=Role.RECEIVABLES, amount=-amount),
        ledger.NewPosting(role=Role.GOODWILL, amount=net, vat_rate=rate),
        ledger.NewPosting(role=Role.VAT, amount=amount - net, vat_rate=rate),
    ]
    entry = ledger.NewEntry(
        kind=Kind.GOODWILL,
        dated_on=today,
        customer_id=customer_id,
        description=reason,
        postings=[posting for posting in postings if posting.amount],
    )
    ledger.post([entry])
    set_off([customer_id], on=today)


@locked()
def write_off(
    customer_id: str, *, amount: Decimal | None = None, invoice: str = "", reason: str, today: date
) -> Decimal:
    """Gives up an amount, or all that is open: of one invoice, or else the oldest debts first."""
    contracts.customer(customer_id)
    set_off([customer_id], on=today)
    own = queries.position(customer_id, today=today)
    if own.refund:
        raise RefundUnderWay(
            f"{own.refund.batch_id} refunds this customer {own.refund.amount}."
            " Cancel that file, or wait until a statement shows it."
        )
    only = queries.invoice_of(customer_id, invoice) if invoice else None
    debts = [debt for debt in own.debts if only in (None, debt.item)]
    owed = total(debt.left for debt in debts)
    if not 0 < (amount := amount or owed) <= owed:
        raise NotThatMuchOpen(f"Only {owed} is open and not in a collection.")
    parts: dict[int, Decimal] = {}
    for debt in debts:
        if part := min(debt.left, amount - total(parts.values())):
            parts[debt.item.pk] = part
    ledger.write_off(parts, reason=reason, on=today)
    return amount


@locked()
def reverse_adjustment(customer_id: str, *, entry: int, reason: str, today: date) -> Decimal:
    """Takes back goodwill, or what still stands of a write-off. Returns what is owed again."""
    set_off([contracts.customer(customer_id).pk], on=today)
    amounts = {item.pk: amount for item, amount in reversible(customer_id).items()}
    if entry not in amounts:
        raise CannotReverse(
            f"Entry {entry} is no goodwill or write-off of customer {customer_id} that stands."
        )
    if debts := written_off(Q(credit=entry)):
        ledger.take_back_write_offs(debts, reason=reason, on=today)
        Recovery.objects.filter(debt__in=[debt for debt, _ in debts]).delete()
    else:
        ledger.undo_clearings([entry], on=today)
        ledger.reverse(Item.objects.get(pk=entry), reason=reason, on=today)
    set_off([customer_id], on=today)
    return amounts[entry]
