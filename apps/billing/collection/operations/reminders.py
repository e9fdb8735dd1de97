"""Three reminders for a debt. After that a person decides: nothing here ends a contract."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from apps.billing.collection import queries
from apps.billing.collection.events import SendReminder
from apps.billing.collection.models import Reminder
from apps.billing.models import Supplier
from apps.contracts import queries as contracts
from kestrel.core.periods import DAY
from kestrel.core.refusals import Conflict
from kestrel.events.bus import publish
from kestrel.mail.operations import send_template

from .netting import net_credit
from .turns import in_turn

TIME_TO_PAY = 14 * DAY


class NothingOverdue(Conflict):
    pass


class RemindersPaused(Conflict):
    pass


class RemindedRecently(Conflict):
    pass


class NoRemindersLeft(Conflict):
    pass


@dataclass(frozen=True)
class SentReminder:
    level: int
    amount: Decimal
    pay_by: date


@in_turn()
def request_reminders(*, today: date) -> None:
    """Asks for one for everybody whom the imported statements show to be late."""
    if last_day := queries.known_until():
        net_credit(on=today)
        late = queries.customers_to_remind(today, known_until=min(today, last_day + DAY))
        publish(*(SendReminder(customer_id=customer_id) for customer_id in late))


@in_turn()
def send_reminder(customer_id: str, *, today: date) -> SentReminder:
    """One mail for all that is overdue, worded for the debt that has had most reminders."""
    customer = contracts.customer(customer_id)
    net_credit([customer_id], on=today)
    items = list(queries.overdue(today).filter(customer=customer_id))
    if not items:
        raise _why_not(customer_id, today)
    latest = {r.item_id: r for r in Reminder.objects.filter(item__in=items).order_by("level")}
    if (running := max((r.pay_by for r in latest.values()), default=date.min)) >= today:
        raise RemindedRecently(f"The last reminder allows until {running} to pay.")
    reminders = [
        Reminder(
            customer=customer,
            item=item,
            level=latest[item.pk].level + 1 if item.pk in latest else 1,
            amount=item.open,
            sent_on=today,
            pay_by=today + TIME_TO_PAY,
        )
        for item in items
    ]
    sent = SentReminder(
        level=max(reminder.level for reminder in reminders),
        amount=sum((item.open for item in items), Decimal(0)),
        pay_by=today + TIME_TO_PAY,
    )
    if sent.level > Reminder.LAST_LEVEL:
        raise NoRemindersLeft("Three reminders have been sent. A person decides what is next.")
    Reminder.objects.bulk_create(reminders)
    send_template(
        "reminder",
        key=f"reminder:{reminders[0].pk}",
        customer=customer,
        context={"reminder": sent, "items": items, "supplier": Supplier.objects.first()},
    )
    return sent


def _why_not(customer_id: str, today: date) -> Conflict:
    late = queries.open_debts(customer_id).filter(due_on__lt=today)
    if not late.exists():
        return NothingOverdue(f"Customer {customer_id} has nothing overdue.")
    if hold := queries.standing_holds().filter(customer=customer_id).first():
        return RemindersPaused(f"{hold} pauses reminders: {hold.reason}")
    if plan := queries.plans_in_force(today).filter(items__in=late).first():
        return RemindersPaused(f"A payment plan pauses reminders until {plan.ends_on}.")
    return NothingOverdue(f"What customer {customer_id} owes is to be collected by direct debit.")
