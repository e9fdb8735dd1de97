"""What waits for staff."""

from datetime import date

from django.db.models import F, Q, QuerySet, Sum

from apps.billing.collection.models import BankLine, Batch, Debtor, Order

from .items import free_credits, free_debts, past_the_last_reminder, pending_orders


def batches(kind: Batch.Kind) -> QuerySet[Batch]:
    return Batch.objects.filter(kind=kind).defer("file")


def unsent_batches() -> QuerySet[Batch]:
    return Batch.objects.filter(status=Batch.Status.READY).defer("file")


def outdated_orders(batch: Batch) -> QuerySet[Order]:
    """Debits that were paid or credited, or whose mandate ended, since the file was made."""
    changed = Q(item__open__lt=F("amount")) | Q(mandate__ended_on__isnull=False)
    return pending_orders().filter(changed, batch=batch)


def unmatched_lines() -> QuerySet[BankLine]:
    return BankLine.objects.filter(match=BankLine.Match.NONE)


def awaiting_refund() -> QuerySet[Debtor]:
    """Customers with credit left once it is set against their debts."""
    credits = free_credits().order_by()
    items = (credits | free_debts().order_by()).filter(customer__in=credits.values("customer"))
    in_credit = items.values("customer").annotate(total=Sum("open")).filter(total__lt=0)
    return Debtor.objects.filter(pk__in=in_credit.values("customer"))


def awaiting_decision(today: date) -> QuerySet[Debtor]:
    """Customers who let the third reminder pass. Nothing more happens until a person acts."""
    return Debtor.objects.filter(pk__in=past_the_last_reminder(today).values("customer"))
