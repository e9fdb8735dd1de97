"""Moves bank transactions from the unmatched account to their customers."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import TypeVar

from django.db.models import Q

from apps.billing.collection.matching import Matcher, Share, is_return_of
from apps.billing.collection.models import BankLine, Batch, Order
from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import Item, Kind, Role
from apps.billing.ledger.queries import latest_rebills
from apps.contracts import operations as contracts

from .batches import note_sent, stop_debits
from .charges import book_charges
from .failures import tell_of_failures, tell_of_recalls
from .payouts import book_if_payout
from .setting_off import set_off

Booking = tuple[BankLine, Share]
Row = TypeVar("Row", Order, BankLine)


def match_lines(lines: Sequence[BankLine], *, today: date) -> list[BankLine]:
    """Books those that a rule matches; the others stay. Returns the charges that it split off."""
    matcher, bookings = Matcher(lines), []
    for line in lines:
        if not book_if_payout(line):
            line.match, shares = matcher.match(line)
            bookings += [(line, share) for share in shares]
    charges = book_charges(lines, bookings)
    book(bookings, today=today)
    return charges


def book(bookings: Sequence[Booking], *, today: date) -> None:
    ids = ledger.post([_entry(line, share) for line, share in bookings])
    returns, payments, orders = [], [], {}
    for pk, (line, share) in zip(ids, bookings, strict=True):
        whole = share.order.joint_amount if share.order else None
        line.item_id = pk if share.amount == line.amount or whole == abs(line.amount) else None
        if order := share.order:
            _note_on_order(order, line, pk, is_return=is_return_of(order, share.amount))
            orders[order.pk] = order
        elif share.takes_back:
            returns.append((share.takes_back, pk))
        else:
            payments += [(pk, item.pk) for item in share.items]
    for order in orders.values():
        if order.paid_by_id and order.returned_by_id:
            returns.append((order.paid_by_id, order.returned_by_id))
    payments[:0] = [
        (o.paid_by_id, o.item_id) for o in orders.values() if o.paid_by_id and o.item_id
    ]
    days = {pk: line.booked_on for pk, (line, _) in zip(ids, bookings, strict=True)}
    # Returns go first: a payment that came back, also within this statement, pays nothing.
    _take_back(returns, days)
    pay(payments)
    _save(Order, list(orders.values()), ["status", "paid_by", "returned_by", "return_code"])
    _save(BankLine, list({line.pk: line for line, _ in bookings}.values()), ["match", "item"])
    set_off({share.customer_id for _, share in bookings}, on=today)
    tell_of_failures([pk for pk, order in orders.items() if order.returned_by_id], today=today)
    tell_of_recalls(
        [
            pk
            for pk, (line, share) in zip(ids, bookings, strict=True)
            if line.is_return and share.amount < 0 and not share.order
        ],
        today=today,
    )
    unsent = Batch.objects.exclude(status=Batch.Status.SENT).defer("file")
    for batch in unsent.filter(pk__in={order.batch_id for order in orders.values()}):
        note_sent(batch)


def unbook(item_ids: Collection[int], *, reason: str, today: date) -> None:
    """Undoes what `book` made these items for: what they paid is open again, and so on."""
    items = list(Item.objects.filter(pk__in=item_ids).select_related("entry").order_by("pk"))
    counters = ledger.post([_counter_entry(item, reason) for item in items])
    ledger.undo_clearings(item_ids, on=ledger.EARLIEST)
    pairs = [(item.pk, pk) for item, pk in zip(items, counters, strict=True)]
    ledger.clear(pairs, on=ledger.EARLIEST)
    settled = Order.objects.filter(Q(paid_by__in=item_ids) | Q(returned_by__in=item_ids))
    orders = list(settled.order_by("-batch__created_at"))
    pending = Order.objects.filter(
        status=Order.Status.PENDING, customer__in={order.customer_id for order in orders}
    )
    at_the_bank = set(pending.values_list("customer", "item"))
    for order in orders:
        if order.paid_by_id in item_ids:
            order.paid_by_id = None
        if order.returned_by_id in item_ids:
            if order.return_code:
                contracts.resume_mandate(order.customer_id, iban=order.iban, code=order.return_code)
            order.returned_by_id, order.return_code, order.told_on = None, "", None
        if order.returned_by_id or order.paid_by_id:
            order.status = Order.Status.RETURNED if order.returned_by_id else Order.Status.PAID
        elif order.return_code or (order.customer_id, order.item_id) in at_the_bank:
            # A status report rejected it, or another took its place. A statement can settle it yet.
            order.status = Order.Status.CANCELED
        else:
            order.status = Order.Status.PENDING
            at_the_bank.add((order.customer_id, order.item_id))
    _save(Order, orders, ["status", "paid_by", "returned_by", "return_code", "told_on"])
    pay([(o.paid_by_id, o.item_id) for o in orders if o.paid_by_id and o.item_id])
    set_off({item.customer_id for item in items}, on=today)


def _take_back(returns: Sequence[tuple[int, int]], days: Mapping[int, date]) -> None:
    """Opens what each payment had paid, as of the day of its return."""
    by_day = defaultdict(list)
    for payment, returned in returns:
        by_day[days.get(returned, ledger.EARLIEST)].append(payment)
    for day, payments in by_day.items():
        ledger.undo_clearings(payments, on=day)
    ledger.clear(returns, on=ledger.EARLIEST)


def pay(payments: Sequence[tuple[int, int]]) -> None:
    """Each pays its invoice as of its own day: or else that one's rebill, or its write-off."""
    rebills = latest_rebills({debt for _, debt in payments})
    pairs = [(rebills.get(debt, debt), payment) for payment, debt in payments]
    ledger.clear(pairs, on=ledger.EARLIEST)
    ledger.recover(pairs, on=ledger.EARLIEST)


def _counter_entry(item: Item, reason: str) -> ledger.NewEntry:
    return ledger.NewEntry(
        kind=Kind.BANK,
        dated_on=item.entry.dated_on,
        customer_id=item.customer_id,
        description=reason,
        postings=ledger.transfer(item.amount, debit=Role.UNMATCHED, credit=Role.RECEIVABLES),
    )


def _entry(line: BankLine, share: Share) -> ledger.NewEntry:
    if is_return_of(share.order, share.amount) if share.order else line.is_return:
        kind = Kind.RETURN
    else:
        kind = Kind.PAYMENT if share.amount > 0 else Kind.REFUND
    return ledger.NewEntry(
        kind=kind,
        dated_on=line.booked_on,
        customer_id=share.customer_id,
        reference=share.items[0].entry.reference if len(share.items) == 1 else "",
        description=line.return_reason,
        postings=ledger.transfer(share.amount, debit=Role.UNMATCHED, credit=Role.RECEIVABLES),
    )


def _note_on_order(order: Order, line: BankLine, item_id: int, *, is_return: bool) -> None:
    if not is_return:
        order.paid_by_id = item_id
    else:
        order.returned_by_id, order.return_code = item_id, line.return_code[:35]
        stop_debits(order, on=line.booked_on)
    order.status = Order.Status.RETURNED if order.returned_by_id else Order.Status.PAID


def _save(model: type[Row], rows: list[Row], fields: list[str]) -> None:
    """As an upsert, which unlike `bulk_update` takes no longer per row in a large batch."""
    model._base_manager.bulk_create(
        rows, batch_size=2000, update_conflicts=True, unique_fields=["id"], update_fields=fields
    )
