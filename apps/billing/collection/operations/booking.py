"""Moves bank transactions from the unmatched account to their customers."""

from collections.abc import Sequence
from datetime import date
from typing import TypeVar

from apps.billing.collection.matching import Matcher, Share, is_return_of
from apps.billing.collection.models import BankLine, Batch, Order
from apps.billing.collection.queries.items import free_credits
from apps.billing.collection.sepa.reasons import ACCOUNT_GONE, ENDS_THE_MANDATE
from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import Item, Kind, Role
from apps.contracts import operations as contracts
from apps.contracts.models import Mandate

from .batches import note_sent

Booking = tuple[BankLine, Share]
Row = TypeVar("Row", Order, BankLine)


def match_lines(lines: Sequence[BankLine], *, today: date) -> None:
    """Books those that a rule matches. The others stay in the queue."""
    matcher, bookings = Matcher(lines), []
    for line in lines:
        line.match, shares = matcher.match(line)
        bookings += [(line, share) for share in shares]
    book(bookings, today=today)


def book(bookings: Sequence[Booking], *, today: date) -> None:
    ids = ledger.post([_entry(line, share) for line, share in bookings])
    returns, payments, orders = [], [], {}
    for pk, (line, share) in zip(ids, bookings, strict=True):
        line.item_id = pk if share.amount == line.amount else None
        if order := share.order:
            _note_outcome(order, line, pk, is_return=is_return_of(order, share.amount))
            orders[order.pk] = order
        elif share.takes_back:
            returns.append((share.takes_back, pk))
        else:
            payments += [(pk, item.pk) for item in share.items]
    for order in orders.values():
        if order.paid_by_id and order.returned_by_id:
            returns.append((order.paid_by_id, order.returned_by_id))
    debits = [(o.paid_by_id, o.item_id) for o in orders.values() if o.paid_by_id and o.item_id]
    ledger.undo_clearings([payment for payment, _ in returns], on=today)
    # Returns go first: a payment that came back, also within this statement, pays nothing.
    ledger.clear(returns + debits + payments, on=today)
    refunds = [order.paid_by_id for order in orders.values() if order.is_refund]
    _save(Order, list(orders.values()), ["status", "paid_by", "returned_by", "return_code"])
    _save(BankLine, list({line.pk: line for line, _ in bookings}.values()), ["match", "item"])
    ledger.net_credit(Item.objects.filter(pk__in=filter(None, refunds)), free_credits(), on=today)
    unsent = Batch.objects.exclude(status=Batch.Status.SENT).defer("file")
    for batch in unsent.filter(pk__in={order.batch_id for order in orders.values()}):
        note_sent(batch)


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


def _note_outcome(order: Order, line: BankLine, item_id: int, *, is_return: bool) -> None:
    if not is_return:
        order.paid_by_id = item_id
    else:
        order.returned_by_id, order.return_code = item_id, line.return_code[:35]
        _stop_debits(order, on=line.booked_on)
    order.status = Order.Status.RETURNED if order.returned_by_id else Order.Status.PAID


def _stop_debits(order: Order, *, on: date) -> None:
    """Never those of an account that the customer has given since."""
    mandates = Mandate.objects.filter(customer=order.customer_id)
    if order.return_code in ACCOUNT_GONE:
        mandates = mandates.filter(iban=order.iban)
    elif order.return_code in ENDS_THE_MANDATE and order.mandate_id:
        mandates = mandates.filter(pk=order.mandate_id)
    else:
        return
    for mandate in mandates:
        contracts.end_mandate(mandate.pk, on=on, reason=order.return_reason)


def _save(model: type[Row], rows: list[Row], fields: list[str]) -> None:
    """As an upsert, which unlike `bulk_update` takes no longer per row in a large batch."""
    model._base_manager.bulk_create(
        rows, batch_size=2000, update_conflicts=True, unique_fields=["id"], update_fields=fields
    )
