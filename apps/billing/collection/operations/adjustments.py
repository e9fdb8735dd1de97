"""Changes to a balance that come from neither an invoice nor the bank."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.db.models import Exists, OuterRef

from apps.billing.collection import queries
from apps.billing.collection.queries.due import notice
from apps.billing.collection.queries.items import pending_orders
from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import Entry, Kind, Role
from apps.contracts import queries as contracts
from apps.contracts.models import Customer
from kestrel.core.refusals import Conflict, Refusal

from .netting import net_credit
from .turns import in_turn


class NotThatMuchOpen(Conflict):
    pass


class AlreadyTakenOver(Conflict):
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


@in_turn()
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


@in_turn()
def grant_goodwill(customer_id: str, *, amount: Decimal, reason: str, today: date) -> None:
    """Pays the oldest debts. What is left is credit."""
    contracts.customer(customer_id)
    _credit(Kind.GOODWILL, Role.GOODWILL, customer_id, amount, reason, today)
    net_credit([customer_id], on=today)


@in_turn()
def write_off(
    customer_id: str, *, amount: Decimal | None = None, invoice: str = "", reason: str, today: date
) -> Decimal:
    """Gives up an amount, or all that is open: of one invoice, or else the oldest debts first."""
    contracts.customer(customer_id)
    net_credit([customer_id], on=today)
    debts = queries.open_debts(customer_id)
    debts = debts.filter(~Exists(pending_orders().filter(item=OuterRef("pk"))))
    if invoice:
        debts = debts.filter(pk=queries.invoice_of(customer_id, invoice).pk)
    owed = sum((debt.open for debt in debts), Decimal("0.00"))
    if not 0 < (amount := amount or owed) <= owed:
        raise NotThatMuchOpen(f"Only {owed} is open and not in a collection.")
    credit = _credit(Kind.WRITE_OFF, Role.WRITE_OFFS, customer_id, amount, reason, today)
    ledger.clear([(debt.pk, credit) for debt in debts], on=today)
    return amount


def _credit(
    kind: Kind, cost: Role, customer_id: str, amount: Decimal, reason: str, today: date
) -> int:
    entry = ledger.NewEntry(
        kind=kind,
        dated_on=today,
        customer_id=customer_id,
        description=reason,
        postings=ledger.transfer(amount, debit=cost, credit=Role.RECEIVABLES),
    )
    return ledger.post([entry])[0]
