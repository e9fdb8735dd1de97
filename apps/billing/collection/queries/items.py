"""Open items by their standing, for lists and filters. Each customer's position decides."""

from collections.abc import Callable, Iterable
from datetime import date

from django.db.models import QuerySet
from django.utils import timezone

from apps.billing.collection.models import Hold, Order, Plan, Reminder
from apps.billing.collection.position import Debt, Position
from apps.billing.ledger.models import INVOICED, Item
from apps.billing.ledger.queries import entries_referred_to, latest_rebills, open_items
from kestrel.core.refusals import Refusal

from .standing import holders, positions


class UnknownInvoice(Refusal):
    pass


def invoice_of(customer_id: str, number: str) -> Item:
    """The one of that number, or else the rebill that has taken its place."""
    items = Item.objects.filter(customer=customer_id, entry__kind__in=INVOICED)
    item = items.filter(entry__in=entries_referred_to([number])).first()
    if not item:
        raise UnknownInvoice(f"Customer {customer_id} has no invoice {number}.")
    return items.get(pk=latest_rebills([item.pk]).get(item.pk, item.pk))


def pending_orders() -> QuerySet[Order]:
    return Order.objects.filter(status=Order.Status.PENDING)


def standing_holds() -> QuerySet[Hold]:
    return Hold.objects.filter(lifted_on=None)


def plans_in_force(day: date) -> QuerySet[Plan]:
    return Plan.objects.filter(ends_on__gt=day)


def all_debts() -> QuerySet[Item]:
    return open_items().filter(open__gt=0)


def free_debts() -> QuerySet[Item]:
    """Those that the bank is not collecting, and that nobody disputes."""
    return _debts(all_debts(), timezone.localdate(), _free)


def free_credits() -> QuerySet[Item]:
    """Those that the bank is not paying out."""
    found = positions(holders(open_items().filter(open__lt=0)), today=timezone.localdate())
    return open_items().filter(
        pk__in=[c.pk for own in found if not own.refund for c in own.credits]
    )


def debitable(day: date) -> QuerySet[Item]:
    """Debts that a valid mandate covers, whether or not they are due."""
    return _debts(all_debts(), day, lambda own: filter(own.can_debit, _free(own)))


def overdue(today: date) -> QuerySet[Item]:
    """Debts that the customer should have paid by now, and may be reminded of."""
    late = all_debts().filter(due_on__lt=today)
    return _debts(late, today, lambda own: (due.debt for due in own.overdue))


def customers_to_remind(today: date, *, known_until: date) -> list[str]:
    """Those whose time to pay ran out before `known_until`, up to which payments are known."""

    def is_waiting(debt: Debt) -> bool:
        is_last = debt.reminder and debt.reminder.level == Reminder.LAST_LEVEL and debt.reminded_on
        return bool(is_last) or debt.is_being_paid or debt.allowed_until >= known_until

    return [
        own.customer_id
        for own in positions(holders(all_debts().filter(due_on__lt=known_until)), today=today)
        if any(due.pay_by < known_until for due in own.overdue)
        if not any(is_waiting(due.debt) for due in own.overdue)
    ]


def past_the_last_reminder(today: date) -> QuerySet[Item]:
    reminded = all_debts().filter(reminders__level=Reminder.LAST_LEVEL)
    return _debts(reminded, today, lambda own: own.past_the_last_reminder)


def _free(own: Position) -> list[Debt]:
    return [debt for debt in own.debts if debt.left and not debt.is_suspended]


def _debts(
    among: QuerySet[Item], today: date, pick: Callable[[Position], Iterable[Debt]]
) -> QuerySet[Item]:
    found = positions(holders(among), today=today)
    return open_items().filter(pk__in=[debt.item.pk for own in found for debt in pick(own)])
