"""A file for the bank: making it, and what staff say became of it."""

import secrets
from collections.abc import Sequence
from datetime import date, datetime

from django.db.models import Q, QuerySet

from apps.billing.collection.models import Batch, Order
from apps.billing.collection.position import total
from apps.billing.collection.queries.payments import as_payments, as_the_bank_has
from apps.billing.collection.sepa import pain
from apps.billing.collection.sepa.calendar import business_day_from
from apps.billing.collection.sepa.reasons import ACCOUNT_GONE, ENDS_THE_MANDATE
from apps.billing.models import Supplier
from apps.contracts import operations as contracts
from apps.contracts.models import Mandate
from kestrel.core.periods import DAY
from kestrel.core.refusals import Conflict, Refusal

from .failures import tell_of_failures
from .locking import locked

# Banks take an order at most a year ahead.
FURTHEST = 365 * DAY


class DateOutOfReach(Refusal):
    pass


class NoBankDetails(Conflict):
    pass


class WrongBatchStatus(Conflict):
    pass


class NotPending(Conflict):
    pass


def bank_day(asked: date, *, today: date) -> date:
    """The first business day from the one asked for. A bank needs the file a day ahead."""
    if not today <= asked <= today + FURTHEST:
        raise DateOutOfReach(f"{asked} must lie from today, {today}, up to a year ahead.")
    return business_day_from(max(asked, today + DAY))


def sender(kind: Batch.Kind) -> pain.Sender:
    supplier = Supplier.objects.first()
    if not supplier or not supplier.iban:
        raise NoBankDetails("Set the supplier's IBAN first.")
    if kind == Batch.Kind.COLLECTION and not supplier.creditor_id:
        raise NoBankDetails("Set the supplier's SEPA creditor id first.")
    return pain.Sender(
        name=supplier.name, iban=supplier.iban, bic=supplier.bic, creditor_id=supplier.creditor_id
    )


def create_batch(
    kind: Batch.Kind, orders: Sequence[Order], *, on: date, now: datetime, approved_by: str = ""
) -> Batch:
    """Numbers the orders and writes their file, which never changes afterwards."""
    payments = as_the_bank_has(orders)
    is_collection = kind == Batch.Kind.COLLECTION
    # Random, since a bank refuses an id that it has seen: also after a restore from a backup.
    batch_id = f"{'DD' if is_collection else 'RF'}-{on:%Y%m%d}-{secrets.token_hex(4).upper()}"
    for number, parts in enumerate(payments, 1):
        _number(parts, f"{batch_id}-{number:06}")
    for order in orders:
        order.batch_id = batch_id
        order.mandate_reference = order.mandate.reference if order.mandate else ""
    supplier = sender(kind)
    write = pain.direct_debits if is_collection else pain.transfers
    batch = Batch.objects.create(
        id=batch_id,
        kind=kind,
        execute_on=on,
        count=len(payments),
        total=sum(order.amount for order in orders),
        approved_by=approved_by,
        creditor_id=supplier.creditor_id,
        creditor_name=supplier.name,
        created_at=now,
        file=write(supplier, as_payments(payments, supplier), batch_id=batch_id, on=on),
    )
    Order.objects.bulk_create(orders, batch_size=2000)
    return batch


def _number(parts: Sequence[Order], end_to_end_id: str) -> None:
    if len(parts) == 1:
        parts[0].id = end_to_end_id
        return
    amount = total(order.amount for order in parts)
    for place, order in enumerate(parts, 1):
        order.id = f"{end_to_end_id}-{place:04}"
        order.joint_id, order.joint_amount = end_to_end_id, amount


def bank_file(batch: Batch) -> bytes:
    if batch.status == Batch.Status.CANCELED:
        raise WrongBatchStatus(f"{batch} was canceled, so its file must not go to the bank.")
    return bytes(batch.file)


@locked()
def mark_sent(batch: Batch) -> Batch:
    batch.refresh_from_db(fields=["status"])
    if batch.status == Batch.Status.CANCELED:
        raise WrongBatchStatus(f"{batch} was canceled.")
    note_sent(batch)
    return batch


def note_sent(batch: Batch) -> None:
    """A debit that is presented keeps its mandate alive, whether or not it is paid."""
    batch.status = Batch.Status.SENT
    batch.save(update_fields=["status"])
    mandates = batch.orders.exclude(mandate=None).values_list("mandate", flat=True)
    contracts.note_mandates_used(mandates, on=batch.execute_on)


@locked()
def cancel_batch(batch: Batch) -> Batch:
    """Frees its invoices or credits for another file."""
    batch.refresh_from_db(fields=["status"])
    if batch.status == Batch.Status.SENT:
        raise WrongBatchStatus(f"{batch} has been sent, so it can no longer be canceled.")
    batch.orders.update(status=Order.Status.CANCELED)
    batch.status = Batch.Status.CANCELED
    batch.save(update_fields=["status"])
    return batch


@locked()
def release_orders(orders: QuerySet[Order]) -> int:
    """For orders that the bank refused without booking anything. Returns how many were pending."""
    whole = Order.objects.filter(
        Q(pk__in=orders.values("pk")) | Q(joint_id__in=orders.values("joint_id"))
    )
    pending = whole.filter(status=Order.Status.PENDING, batch__status=Batch.Status.SENT)
    if count := pending.update(status=Order.Status.CANCELED):
        return count
    raise NotPending("None of these is waiting at the bank.")


def reject_orders(orders: QuerySet[Order], *, code: str, today: date) -> int:
    """Frees the pending ones, which the bank rejected unbooked. Without a code it was the file."""
    pending = orders.filter(status=Order.Status.PENDING)
    rejected = list(pending) if code else []
    count = pending.update(status=Order.Status.CANCELED, return_code=code)
    for order in rejected:
        order.return_code = code
        stop_debits(order, on=today)
    tell_of_failures([order.pk for order in rejected], today=today)
    return count


def stop_debits(order: Order, *, on: date) -> None:
    """Never those of an account that the customer has given since."""
    mandates = Mandate.objects.filter(customer=order.customer_id, iban=order.iban)
    if order.return_code in ENDS_THE_MANDATE - ACCOUNT_GONE:
        mandates = mandates.filter(pk=order.mandate_id or 0)
    for mandate in mandates if order.return_code in ENDS_THE_MANDATE else ():
        contracts.end_mandate(mandate.pk, on=on, reason=order.return_reason)
