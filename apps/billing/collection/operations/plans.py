"""Paying an open amount in monthly terms. The ledger stays as it is: only the due dates move."""

from datetime import date
from decimal import Decimal

from apps.billing.collection import queries
from apps.billing.collection.models import Plan, Term
from apps.billing.collection.position import total
from apps.billing.models import Supplier
from apps.contracts import queries as contracts
from kestrel.core.periods import add_months
from kestrel.core.refusals import Conflict, Refusal
from kestrel.mail.operations import send_template

from .locking import locked
from .setting_off import set_off

GRACE = Plan.GRACE


class NothingToSpread(Conflict):
    pass


class PlanInForce(Conflict):
    pass


class BadPlan(Refusal):
    pass


def split(amount: Decimal, terms: int) -> list[Decimal]:
    """Equal to the cent. The first terms take the cents that are left over."""
    each, left_over = divmod(int(amount * 100), terms)
    return [Decimal(each + (number < left_over)).scaleb(-2) for number in range(terms)]


@locked()
def agree_plan(
    customer_id: str, *, terms: int, first_due_on: date, invoice: str = "", today: date
) -> Plan:
    """For one invoice, or all that is open. Its mail is also the notice of each term's debit."""
    customer = contracts.customer(customer_id)
    if first_due_on <= today:
        raise BadPlan(f"The first term must be due after today, {today}.")
    set_off([customer_id], on=today)
    own = queries.position(customer_id, today=today)
    only = queries.invoice_of(customer_id, invoice) if invoice else None
    debts = [
        debt
        for debt in own.debts
        if not debt.at_bank and not debt.is_suspended and only in (None, debt.item)
    ]
    if running := next((debt.arrangement.plan for debt in debts if debt.arrangement), None):
        raise PlanInForce(f"{running} covers this debt. End it first.")
    items, amount = [debt.item for debt in debts], total(debt.left for debt in debts)
    if not amount:
        raise NothingToSpread("Nothing is open, other than in a collection or a dispute.")
    if not all(amounts := split(amount, terms)):
        raise BadPlan(f"{amount} is too little for {terms} terms.")
    ends_on = add_months(first_due_on, terms - 1) + GRACE
    plan = Plan.objects.create(customer=customer, amount=amount, agreed_on=today, ends_on=ends_on)
    plan.items.set(items)
    Term.objects.bulk_create(
        Term(plan=plan, due_on=add_months(first_due_on, number), amount=each)
        for number, each in enumerate(amounts)
    )
    is_debited = all(map(own.can_debit, debts))
    context = {
        "plan": plan,
        "items": items,
        "mandate": own.mandate if is_debited else None,
        "pay": None if is_debited else queries.PayLink([item.pk for item in items]),
        "supplier": Supplier.objects.first(),
    }
    send_template("payment_plan", key=plan.mail_key, customer=customer, context=context)
    return plan


def end_plan(plan: Plan, *, today: date) -> None:
    """What is left of it is due again as it was, and reminders resume."""
    plan.ends_on = min(plan.ends_on, today)
    plan.save(update_fields=["ends_on"])
