"""Collecting what is due by SEPA direct debit."""

from collections.abc import Iterator
from datetime import date, datetime
from itertools import islice

from django.conf import settings
from django.utils import timezone

from apps.billing.collection.models import Batch, Order
from apps.billing.collection.queries.due import due_debits, notice
from apps.billing.collection.queries.items import debitable, free_debts, pending_orders
from apps.billing.ledger.models import INVOICED
from apps.contracts.models import Mandate
from kestrel.core.periods import DAY
from kestrel.core.refusals import Conflict

from .batches import bank_day, create_batch
from .netting import net_credit
from .turns import in_turn


class NothingToCollect(Conflict):
    pass


@in_turn()
def collect(*, on: date, now: datetime) -> Batch:
    """One debit for each invoice that is due by that day, after the customer's credit."""
    today = timezone.localdate(now)
    day = bank_day(on, today=today)
    net_credit(on=today)
    due = list(islice(due_debits(day, today=today), settings.KESTREL_DEBITS_PER_FILE))
    if not due:
        why = " ".join(_why_not(day)) or "No invoice is open, other than in a plan or a dispute."
        raise NothingToCollect(f"There is nothing to collect on {day}. {why}")
    found = Mandate.objects.filter(customer__in={item.customer_id for item, _ in due})
    mandates = {m.customer_id: m for m in found.filter(ended_on=None).select_related("customer")}
    orders = [
        Order(customer=m.customer, item=item, mandate=m, iban=m.iban, amount=amount)
        for item, amount in due
        if (m := mandates.get(item.customer_id))
    ]
    return create_batch(Batch.Kind.COLLECTION, orders, on=day, now=now)


def _why_not(day: date) -> Iterator[str]:
    if order := pending_orders().exclude(item=None).first():
        yield f"Some invoices are in a collection already, such as {order.batch_id}."
    if item := debitable(day).exclude(plans__ends_on__gt=day).first():
        reminded = [reminder.pay_by + DAY for reminder in item.reminders.all()]
        ready_on = max(item.due_on, item.entry.dated_on + notice(), *reminded)
        yield f"{item} is due, with enough notice, on {ready_on}."
    if item := free_debts().filter(entry__kind__in=INVOICED).exclude(pk__in=debitable(day)).first():
        yield (
            f"{item} is open, but its customer's mandate is missing, has ended or lapsed after "
            "36 months unused, or its debit came back too often."
        )
