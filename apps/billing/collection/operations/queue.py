"""The queue of bank transactions: rules or staff take them out, and staff can put them back."""

from collections.abc import Collection, Sequence
from datetime import date

from django.db.models import Q

from apps.billing.collection import queries
from apps.billing.collection.matching import OUR_IDS, Matcher, Share
from apps.billing.collection.models import BankLine, Order, Payout
from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import Item, Kind, Role
from apps.contracts import queries as contracts
from kestrel.core.refusals import Conflict

from .booking import book, match_lines, unbook
from .charges import book_charges
from .locking import locked
from .payouts import book_payout

NO_CUSTOMERS: dict[str, Role] = {
    BankLine.Match.SET_ASIDE: Role.OTHER_BANK,
    BankLine.Match.BANK_CHARGE: Role.BANK_CHARGES,
    BankLine.Match.PAYOUT: Role.PAYMENT_PROVIDER,
}


class AlreadyMatched(Conflict):
    pass


class CannotUnassign(Conflict):
    pass


@locked()
def assign(line: BankLine, *, customer_id: str, invoice: str = "", today: date) -> None:
    """Money that came in pays the invoice, or else the oldest debts. Money that went out takes
    back the invoice's payment, or else counts as a refund."""
    _check_waiting(line)
    contracts.customer(customer_id)
    items = [queries.invoice_of(customer_id, invoice)] if invoice else []
    shares = Matcher([]).taking_back(line, items[0]) if items and line.amount < 0 else []
    line.match = BankLine.Match.STAFF
    shares = shares or [Share(customer_id=customer_id, amount=line.amount, items=items)]
    bookings = [(line, share) for share in shares]
    book_charges([line], bookings)
    book(bookings, today=today)


@locked()
def set_aside(line: BankLine, *, reason: str) -> None:
    """For what is no customer's: bank charges, tax, a grid operator's bill."""
    _check_waiting(line)
    postings = ledger.transfer(line.amount, debit=Role.UNMATCHED, credit=Role.OTHER_BANK)
    ledger.post([_entry(line, reason, postings)])
    line.match = BankLine.Match.SET_ASIDE
    line.save(update_fields=["match"])


@locked()
def assign_payout(line: BankLine, *, reference: str) -> Payout:
    """For a payment provider's payout that was not recognised."""
    _check_waiting(line)
    return book_payout(line, reference)


@locked()
def unassign(line: BankLine, *, reason: str, today: date) -> None:
    """Puts the line back in the queue, and opens what it paid."""
    line.refresh_from_db()
    if line.match not in NO_CUSTOMERS and (not line.item or _settles_an_order(line.item)):
        raise CannotUnassign("It is unmatched, or belongs to a debit or refund of Kestrel's own.")
    put_back([line], reason=reason, today=today)
    line.refresh_from_db()


def put_back(lines: Sequence[BankLine], *, reason: str, today: date) -> None:
    """Undoes whatever these lines were booked as."""
    counters = []
    item_ids: set[int] = set()
    for line in lines:
        if role := NO_CUSTOMERS.get(line.match):
            postings = ledger.transfer(line.amount, debit=role, credit=Role.UNMATCHED)
            counters.append(_entry(line, reason, postings))
        elif line.match != BankLine.Match.NONE:
            item_ids.update([line.item_id] if line.item_id else _shares_of(line))
    ledger.post(counters)
    unbook(_with_joint_parts(item_ids), reason=reason, today=today)
    BankLine.objects.filter(pk__in=[line.pk for line in lines]).update(
        match=BankLine.Match.NONE, item=None, payout=None
    )
    Payout.objects.filter(lines=None, fees=None).delete()


@locked()
def match_again(*, today: date) -> int:
    """Tries the whole queue, since its invoices may exist by now. Returns how many matched."""
    lines = list(queries.unmatched_lines().order_by("pk"))
    match_lines(lines, today=today)
    return sum(line.match != BankLine.Match.NONE for line in lines)


def _check_waiting(line: BankLine) -> None:
    line.refresh_from_db()
    if line.match != BankLine.Match.NONE:
        raise AlreadyMatched(f"The transaction of {line} has been matched already.")


def _settles_an_order(item: Item) -> bool:
    return Order.objects.filter(Q(paid_by=item) | Q(returned_by=item)).exists()


def _with_joint_parts(item_ids: Collection[int]) -> set[int]:
    """A joint debit's line names only one of the items that it was booked as."""
    found = set(item_ids)
    for side in ("paid_by", "returned_by"):
        named = Order.objects.filter(**{f"{side}__in": item_ids}).values("joint_id")
        found.update(
            filter(None, Order.objects.filter(joint_id__in=named).values_list(side, flat=True))
        )
    return found


def _shares_of(line: BankLine) -> list[int]:
    """The items of a batch that was shared out: those of its orders that have no line."""
    found = OUR_IDS.search(f"{line.batch_id} {line.text}")
    orders = Order.objects.filter(batch=found["batch"] if found else None)
    orders = orders.filter(iban=line.iban) if line.iban else orders
    named = BankLine.objects.filter(booked_on=line.booked_on, item__gt=0)
    items = Item.objects.filter(
        Q(pk__in=orders.values("paid_by")) | Q(pk__in=orders.values("returned_by")),
        Q(amount__lt=0) if line.amount > 0 else Q(amount__gt=0),
        entry__dated_on=line.booked_on,
    ).exclude(pk__in=_with_joint_parts(list(named.values_list("item", flat=True))))
    amounts = dict(items.values_list("pk", "amount"))
    if sum(amounts.values()) != -line.amount:
        raise CannotUnassign(f"It cannot be told which debits or refunds make up the {line}.")
    return list(amounts)


def _entry(line: BankLine, reason: str, postings: list[ledger.NewPosting]) -> ledger.NewEntry:
    return ledger.NewEntry(
        kind=Kind.BANK, dated_on=line.booked_on, description=reason, postings=postings
    )
