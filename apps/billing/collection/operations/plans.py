"""Paying an open amount in monthly terms. The ledger stays as it is: only the due dates move."""

from datetime import date
from decimal import Decimal

from apps.billing.collection import queries
from apps.billing.collection.models import Plan, Term
from apps.billing.collection.queries.items import free_debts
from apps.billing.models import Supplier
from apps.contracts import queries as contracts
from kestrel.core.periods import DAY, add_months
from kestrel.core.refusals import Conflict, Refusal
from kestrel.mail.operations import send_template

from .netting import net_credit
from .turns import in_turn

# For the last term to reach a statement, before reminders start again.
GRACE = 14 * DAY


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


@in_turn()
def agree_plan(
    customer_id: str, *, terms: int, first_due_on: date, invoice: str = "", today: date
) -> Plan:
    """For one invoice, or all that is open. Its mail is also the notice of each term's debit."""
    customer = contracts.customer(customer_id)
    if first_due_on <= today:
        raise BadPlan(f"The first term must be due after today, {today}.")
    net_credit([customer_id], on=today)
    items = free_debts().filter(customer=customer_id)
    if invoice:
        items = items.filter(pk=queries.invoice_of(customer_id, invoice).pk)
    if running := queries.plans_in_force(today).filter(items__in=items).first():
        raise PlanInForce(f"{running} covers this debt. End it first.")
    amount = sum((item.open for item in items), Decimal(0))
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
    context = {
        "plan": plan,
        "items": items,
        "mandate": queries.valid_mandates(today).filter(customer=customer).first(),
        "supplier": Supplier.objects.first(),
    }
    send_template("payment_plan", key=f"plan:{plan.pk}", customer=customer, context=context)
    return plan


def end_plan(plan: Plan, *, today: date) -> None:
    """What is left of it is due again as it was, and reminders resume."""
    plan.ends_on = min(plan.ends_on, today)
    plan.save(update_fields=["ends_on"])
