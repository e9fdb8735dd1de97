"""What has to go by post, and where to."""

from collections.abc import Collection, Iterator
from datetime import date

from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.billing.collection import queries as collection
from apps.billing.collection.models import Order
from apps.billing.ledger.queries import open_items
from apps.contracts.models import Contract, Customer
from apps.desk.models import Decision, Letter, PrintRun, Step
from kestrel.mail.models import UNDELIVERED, Mail

from .arrears import coming_decisions

# By the start of their keys. The first are no use on paper; time runs from when the others go out.
NEVER_ON_PAPER = "^(monthly_use|signup-rejected|signup-withdrawn):"
NOTICES = "^(invoice|reminder|plan|offer|supply-ends):"
ABOUT_A_DEBT = "^(reminder|offer|plan|return|supply-ends|supply-goes-on):"


def letters_to_post(today: date) -> QuerySet[Letter]:
    unsent = Letter.objects.filter(
        UNDELIVERED,
        Exists(Customer.objects.filter(pk=OuterRef("customer_id"), anonymised_at=None)),
        confidential=False,
        envelope=None,
    ).exclude(key__regex=NEVER_ON_PAPER)
    return _holding(unsent, today)


def runs_to_post() -> QuerySet[PrintRun]:
    return PrintRun.objects.filter(posted_on=None)


def outdated_in(run: PrintRun, *, today: date) -> list[Mail]:
    """Its letters that no longer hold, or that now have to go elsewhere."""
    envelopes = run.envelopes.select_related("mail").defer("mail__body").order_by("pk")
    holding = _holding(Letter.objects.filter(envelope__run=run), today).defer("body")
    addresses = postal_addresses(list(holding), today=today)
    return [x.mail for x in envelopes if "\n".join(addresses.get(x.mail.key, [])) != x.address]


def postal_addresses(letters: Collection[Mail], *, today: date) -> dict[str, list[str]]:
    """By key: the administrator's, the customer's own, or where they are or were last supplied."""
    customers = Customer.objects.in_bulk({letter.customer_id for letter in letters})
    theirs = Contract.objects.filter(customer__in=customers).select_related("connection")
    ranked = sorted(theirs, key=lambda each: (each.supplies_on(today), each.starts_on))
    supplied = {each.customer_id: each.connection.address_lines for each in ranked}
    found = {}
    for letter in letters:
        customer = customers[letter.customer_id]
        reader = customer if letter.personal else customer.administrator or customer
        if lines := reader.address_lines or supplied.get(customer.pk):
            found[letter.key] = [reader.name, *lines]
    return found


def _holding(letters: QuerySet[Letter], today: date) -> QuerySet[Letter]:
    """A letter about a debt holds for that debt alone, and for no later one."""
    about_a_debt = letters.filter(key__regex=ABOUT_A_DEBT)
    decided = Decision.objects.filter(customer__in=about_a_debt.values("customer_id"))
    latest = decided.values("customer").annotate(last=Max("pk")).values("last")
    unsettled = Exists(open_items().filter(customer=OuterRef("customer_id")))
    keys = [
        *(each.mail_key for each in coming_decisions(today)),
        *(each.withdrawal_key for each in Decision.objects.filter(pk__in=latest)),
        *_still_owed(list(about_a_debt.filter(unsettled).defer("body")), today),
    ]
    return letters.filter(~Q(key__regex=ABOUT_A_DEBT) | Q(key__in=keys))


def _still_owed(letters: Collection[Letter], today: date) -> Iterator[str]:
    ids = {letter.customer_id for letter in letters}
    positions = {own.customer_id: own for own in collection.positions(ids, today=today)}
    overdue = [due.debt for own in positions.values() for due in own.overdue]
    yield from (debt.reminder.mail_key for debt in overdue if debt.reminder)
    yield from (each.plan.mail_key for own in positions.values() for each in own.plans)
    steps = Step.objects.filter(items__in=[debt.item for debt in overdue], withdrawn_at=None)
    yield from (step.mail_key for step in steps)
    returns = {x.key.removeprefix("return:"): x for x in letters if x.key.startswith("return:")}
    orders = Order.objects.in_bulk(returns)
    for pk, letter in returns.items():
        if _return_holds(letter, orders.get(pk), positions[letter.customer_id]):
            yield letter.key


def _return_holds(letter: Letter, order: Order | None, own: collection.Position) -> bool:
    """Without an order it is about a transfer or an online payment that was taken back."""
    if order:
        return bool(own.credits if order.is_refund else own.reopened_by(order))
    written_on = timezone.localdate(letter.created_at)
    return any(due.debt.item.entry.dated_on <= written_on for due in own.dues)
