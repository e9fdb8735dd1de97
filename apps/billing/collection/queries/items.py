"""Which open items can be netted, debited or reminded of."""

from datetime import date

from django.conf import settings
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from apps.billing.collection.models import Hold, Order, Plan, Reminder
from apps.billing.ledger.models import INVOICED, Item
from apps.billing.ledger.queries import entries_referred_to, open_items
from apps.billing.queries.mandates import valid_mandates
from kestrel.core.refusals import Refusal


class UnknownInvoice(Refusal):
    pass


def invoice_of(customer_id: str, number: str) -> Item:
    items = Item.objects.filter(customer=customer_id, entry__kind__in=INVOICED)
    if item := items.filter(entry__in=entries_referred_to([number])).first():
        return item
    raise UnknownInvoice(f"Customer {customer_id} has no invoice {number}.")


def pending_orders() -> QuerySet[Order]:
    return Order.objects.filter(status=Order.Status.PENDING)


def standing_holds() -> QuerySet[Hold]:
    return Hold.objects.filter(lifted_on=None)


def plans_in_force(day: date) -> QuerySet[Plan]:
    return Plan.objects.filter(ends_on__gt=day)


def free_debts() -> QuerySet[Item]:
    """Those that the bank is not collecting, and that nobody disputes."""
    return _settleable().filter(
        ~Exists(pending_orders().filter(item=OuterRef("pk"))),
        ~Exists(standing_holds().filter(item=OuterRef("pk"))),
        open__gt=0,
    )


def free_credits() -> QuerySet[Item]:
    """Those that the bank is not paying out."""
    refunds = pending_orders().filter(customer=OuterRef("customer"), item=None)
    return _settleable().filter(~Exists(refunds), open__lt=0)


def debitable(day: date) -> QuerySet[Item]:
    """Debts that a valid mandate covers, whether or not they are due."""
    given_up = (
        Order.objects.filter(status=Order.Status.RETURNED, mandate__ended_on=None)
        .filter(item=OuterRef("pk"))
        .values("item")
        .annotate(returns=Count("pk"))
        .filter(returns__gte=settings.KESTREL_DEBIT_ATTEMPTS)
    )
    return free_debts().filter(_under_mandate(day), ~Exists(given_up))


def overdue(today: date) -> QuerySet[Item]:
    """Debts that the customer should have paid by now, and may be reminded of.

    Whoever gave a mandate is not late until a debit has come back.
    """
    returned = Order.objects.filter(item=OuterRef("pk"), status=Order.Status.RETURNED)
    return free_debts().filter(
        ~_under_mandate(today) | Exists(returned),
        ~Exists(plans_in_force(today).filter(items=OuterRef("pk"))),
        ~Exists(standing_holds().filter(customer=OuterRef("customer"), item=None)),
        due_on__lt=today,
    )


def customers_to_remind(today: date, *, known_until: date) -> list[str]:
    """Those whose time to pay ran out before `known_until`, up to which payments are known."""
    late = overdue(today).filter(due_on__lt=known_until)
    running = Q(reminders__pay_by__gte=known_until) | Q(reminders__level=Reminder.LAST_LEVEL)
    waiting = late.filter(running).values("customer")
    return sorted(set(late.exclude(customer__in=waiting).values_list("customer", flat=True)))


def past_the_last_reminder(today: date) -> QuerySet[Item]:
    return overdue(today).filter(reminders__level=Reminder.LAST_LEVEL, reminders__pay_by__lt=today)


def _under_mandate(day: date) -> Q:
    mandate = valid_mandates(day).filter(customer=OuterRef("customer"))
    return Q(Exists(mandate), entry__kind__in=INVOICED)


def _settleable() -> QuerySet[Item]:
    """A return that came before its payment is kept for that payment."""
    early = Order.objects.filter(returned_by=OuterRef("pk"), paid_by=None)
    return open_items().filter(~Exists(early))
