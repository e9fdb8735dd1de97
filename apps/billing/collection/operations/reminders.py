"""Three reminders for a debt. After that a person decides: nothing here ends a contract."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from apps.billing.collection import queries
from apps.billing.collection.events import SendReminder
from apps.billing.collection.models import Reminder
from apps.billing.collection.position import TIME_TO_PAY, Debt, Position, total
from apps.billing.models import Supplier
from apps.contracts import queries as contracts
from apps.contracts.models import Customer
from kestrel.core.periods import DAY
from kestrel.core.refusals import Conflict
from kestrel.events.bus import publish
from kestrel.mail.models import Mail
from kestrel.mail.operations import send_mail

from .asking import compose_asking
from .locking import locked
from .setting_off import set_off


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


@locked()
def request_reminders(*, today: date) -> None:
    """Asks for one for everybody whom the imported statements show to be late.

    While a statement is missing, nobody can tell who that is.
    """
    if (last_day := queries.known_until()) and not queries.statements_after_a_gap().exists():
        set_off(on=today)
        late = queries.customers_to_remind(today, known_until=min(today, last_day + DAY))
        publish(*(SendReminder(customer_id=customer_id) for customer_id in late))


@locked()
def send_reminder(customer_id: str, *, today: date) -> SentReminder:
    """One mail for all that is overdue, worded for the debt that has had most reminders."""
    customer = contracts.customer(customer_id)
    set_off([customer_id], on=today)
    own = queries.position(customer_id, today=today)
    debts = [due.debt for due in own.overdue]
    if not debts:
        raise _why_not(own)
    if (latest := max(debts, key=lambda debt: debt.allowed_until)).allowed_until >= today:
        unposted = "" if latest.reminded_on else " It is still among the letters to post."
        raise RemindedRecently(
            f"The last reminder allows until {latest.allowed_until} to pay.{unposted}"
        )
    sent = SentReminder(
        level=max(map(_next_level, debts)),
        amount=total(debt.left for debt in debts),
        pay_by=today + TIME_TO_PAY,
    )
    if sent.level > Reminder.LAST_LEVEL:
        raise NoRemindersLeft("Three reminders have been sent. A person decides what is next.")
    never_went = [debt.reminder.pk for debt in debts if debt.reminder and not debt.reminded_on]
    Reminder.objects.filter(pk__in=never_went).delete()
    reminders = Reminder.objects.bulk_create(
        Reminder(
            customer=customer,
            item=debt.item,
            level=_next_level(debt),
            amount=debt.left,
            sent_on=today,
            pay_by=sent.pay_by,
        )
        for debt in debts
    )
    key = f"reminder:{reminders[0].pk}"
    Reminder.objects.filter(pk__in=[each.pk for each in reminders]).update(mail_key=key)
    send_mail(_compose(customer, own, debts, sent, key))
    return sent


@locked()
def reword_reminder(mail: Mail, *, post_on: date, today: date) -> None:
    """For one that has not gone out: it asks for what is left, within 14 days of `post_on`."""
    own = queries.position(mail.customer_id, today=today)
    reminders = {
        due.debt: due.debt.reminder
        for due in own.overdue
        if due.debt.reminder and due.debt.reminder.mail_key == mail.key
    }
    if not reminders:
        return
    sent = SentReminder(
        level=max(each.level for each in reminders.values()),
        amount=total(debt.left for debt in reminders),
        pay_by=post_on + TIME_TO_PAY,
    )
    for debt, reminder in reminders.items():
        reminder.amount, reminder.pay_by = debt.left, sent.pay_by
        reminder.save(update_fields=["amount", "pay_by"])
    new = _compose(contracts.customer(mail.customer_id), own, [*reminders], sent, mail.key)
    Mail.objects.filter(pk=mail.pk).update(
        subject=new.subject, body=new.body, attachment=new.attachment, language=new.language
    )


def _compose(
    customer: Customer, own: Position, debts: list[Debt], sent: SentReminder, key: str
) -> Mail:
    context = {
        "reminder": sent,
        "debts": debts,
        "references": ", ".join(dict.fromkeys(debt.reference or customer.pk for debt in debts)),
        "is_debited": any(map(own.can_debit, debts)),
        "supplier": Supplier.objects.first(),
    }
    asked = queries.payable_of(own, [due for due in own.overdue if due.debt in debts])
    return compose_asking("reminder", key=key, customer=customer, context=context, asked=asked)


def _next_level(debt: Debt) -> int:
    """A reminder that never went out is written again."""
    return debt.reminder.level + bool(debt.reminded_on) if debt.reminder else 1


def _why_not(own: Position) -> Conflict:
    late = [debt for debt in own.debts if debt.item.due_on < own.today]
    planned = [debt.arrangement.plan for debt in own.debts if debt.arrangement]
    if not late:
        return NothingOverdue(f"Customer {own.customer_id} has nothing overdue.")
    if hold := own.hold or next((debt.dispute for debt in late if debt.dispute), None):
        return RemindersPaused(f"{hold} pauses reminders: {hold.reason}")
    if planned:
        return RemindersPaused(f"A payment plan pauses reminders until {planned[0].ends_on}.")
    if all(debt.awaits_rebill for debt in late):
        return RemindersPaused("A credited invoice is still to be billed again.")
    return NothingOverdue(
        f"What customer {own.customer_id} owes is to be collected by direct debit."
    )
