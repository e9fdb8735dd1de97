"""Reading customers' paths, in a fixed number of statements for many at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date
from typing import TypeVar

from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from apps.billing.collection import queries as collection
from apps.billing.collection.models import Plan, Reminder
from apps.billing.ledger.models import Clearing
from apps.contracts import queries as contracts
from apps.contracts.models import Contract, Customer, Ending
from apps.desk.models import Arrears, Decision, Protection, Step
from apps.desk.path import OLDEST_STATEMENT, Delivery, Path
from kestrel.mail.models import Mail

Row = TypeVar("Row", Reminder, Plan, Step, Protection)


def path(customer_id: str, *, today: date) -> Path:
    return paths([contracts.customer(customer_id).pk], today=today)[0]


def paths(customer_ids: Collection[str], *, today: date) -> list[Path]:
    """In the order of the ids."""
    ids = list(customer_ids)
    customers = Customer.objects.in_bulk(ids)
    supplied = set(_supplying(today).filter(customer__in=ids).values_list("customer", flat=True))
    reminders = Reminder.objects.filter(customer__in=ids, item__open__gt=0)
    steps = Step.objects.filter(customer__in=ids, withdrawn_at=None).order_by("on", "pk")
    steps = steps.prefetch_related("items")
    plans = Plan.objects.filter(customer__in=ids).prefetch_related("items").order_by("pk")
    protections = Protection.objects.filter(customer__in=ids).order_by("pk")
    undone = Clearing.objects.filter(debt__customer__in=ids, debt__open__gt=0, amount__lt=0)
    reopened_on = dict(undone.values_list("debt").annotate(Max("cleared_on")))
    written = {x.mail_key or str(x.pk): (x.customer_id, x.sent_on) for x in reminders}
    written |= {x.mail_key: (x.customer_id, x.on) for x in steps if x.kind == Step.Kind.OFFER}
    deliveries = _deliveries(written, today)
    known_until = None if collection.statements_after_a_gap() else collection.known_until()
    reminded, planned, stepped = (
        _per_customer(reminders),
        _per_customer(plans),
        _per_customer(steps),
    )
    protected = _per_customer(each for each in protections if each.holds_on(today))
    return [
        Path(
            customer=customers[own.customer_id],
            position=own,
            is_supplied=own.customer_id in supplied,
            reminders=reminded[own.customer_id],
            plans=planned[own.customer_id],
            steps=stepped[own.customer_id],
            protections=protected[own.customer_id],
            deliveries=deliveries,
            reopened_on=reopened_on,
            payments_known_until=known_until,
        )
        for own in collection.positions(ids, today=today)
    ]


def paths_under_way() -> QuerySet[Arrears]:
    """Customers who still owe something that they were reminded of."""
    return Arrears.objects.filter(
        pk__in=Reminder.objects.filter(item__open__gt=0).values("customer")
    )


def to_signal(today: date) -> QuerySet[Arrears]:
    tried = Step.objects.filter(kind=Step.Kind.CONTACT, items__open__gt=0).values("customer")
    ids = list(paths_under_way().filter(pk__in=tried).values_list("pk", flat=True))
    found = paths(ids, today=today) if ids else []
    return Arrears.objects.filter(pk__in=[x.customer.pk for x in found if x.is_to_be_signalled])


def contracts_to_end(customer_id: str, *, on: date) -> QuerySet[Contract]:
    """Those that would still supply on that day."""
    found = _supplying(on).filter(customer=customer_id, starts_on__lt=on)
    return found.select_related("connection").order_by("pk")


def endings_for_debt() -> QuerySet[Ending]:
    return Ending.objects.filter(cause=Ending.Cause.DEBT, revoked_at=None)


def endings_to_review(today: date) -> QuerySet[Ending]:
    """Those that lie ahead, and those for which a later statement shows a payment in time."""
    reminded = Reminder.objects.filter(level=Reminder.LAST_LEVEL)
    unpaid = reminded.filter(customer=OuterRef("contract__customer"), item__open__gt=0)
    paid_late = Clearing.objects.filter(
        debt__customer=OuterRef("contract__customer"),
        debt__in=reminded.values("item"),
        cleared_on__gte=OuterRef("ends_on"),
    )
    paid_in_time = Q(
        ~Exists(unpaid),
        ~Exists(paid_late),
        ends_on__gte=today - OLDEST_STATEMENT,
        contract__customer__anonymised_at=None,
    )
    return endings_for_debt().filter(Q(ends_on__gt=today) | Q(provisional=True) | paid_in_time)


def coming_decisions(today: date) -> QuerySet[Decision]:
    return Decision.objects.filter(withdrawn_at=None, ends_on__gt=today)


def _supplying(day: date) -> QuerySet[Contract]:
    return Contract.objects.filter(Q(ends_on=None) | Q(ends_on__gt=day), starts_on__lte=day)


def _per_customer(rows: Iterable[Row]) -> dict[str, list[Row]]:
    found = defaultdict(list)
    for row in rows:
        found[row.customer_id].append(row)
    return found


def _deliveries(written: dict[str, tuple[str, date]], today: date) -> dict[str, Delivery]:
    notices = collection.Notices(written, {pk for pk, _ in written.values()}, today=today)
    mails = Mail.objects.select_related("envelope").defer("body").in_bulk(written, field_name="key")
    return {
        key: Delivery(notices.went_out(key, *about), _how(mails.get(key)), mails.get(key))
        for key, about in written.items()
    }


def _how(mail: Mail | None) -> str:
    if mail is None:
        return "Its text was not kept."
    if mail.status == Mail.Status.SENT:
        return f"Mailed to {mail.to}."
    if mail.status == Mail.Status.POSTED:
        return f"Posted to {mail.envelope}." if hasattr(mail, "envelope") else "Posted."
    if mail.status == Mail.Status.FAILED or not mail.to:
        return "It has not been posted."
    if mail.status == Mail.Status.KEPT:
        return f"Kept for {mail.to}: no mail server is set, so delivering it was up to you."
    return f"On its way to {mail.to}."
