"""What has to go by post, and where to."""

from collections.abc import Collection
from datetime import date

from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.billing.collection import queries as collection
from apps.billing.ledger.queries import open_items
from apps.contracts.models import Contract, Customer
from apps.desk.models import Letter, PrintRun
from kestrel.mail.models import Mail

from .arrears import coming_decisions

# By the start of their keys. The first are no use on paper; time runs from when the others go out.
NEVER_ON_PAPER = "^(monthly_use|signup-rejected|signup-withdrawn):"
NOTICES = "^(invoice|reminder|plan|offer|supply-ends):"


def letters_to_post(today: date) -> QuerySet[Letter]:
    """A letter about a debt leaves the queue when it no longer holds."""
    unsent = Letter.objects.filter(
        Q(status=Mail.Status.FAILED) | Q(to="", status__in=[Mail.Status.QUEUED, Mail.Status.KEPT]),
        Exists(Customer.objects.filter(pk=OuterRef("customer_id"), anonymised_at=None)),
        confidential=False,
        envelope=None,
    ).exclude(key__regex=NEVER_ON_PAPER)
    chasing = Q(key__regex="^(reminder|offer):")
    late = set(unsent.filter(chasing).values_list("customer_id", flat=True))
    overdue = [due.debt for own in collection.positions(late, today=today) for due in own.overdue]
    unsettled = open_items().filter(customer=OuterRef("customer_id"))
    return unsent.filter(
        ~Q(key__regex="^(reminder|offer|plan|return|supply-ends):")
        | Q(key__in=[debt.reminder.mail_key for debt in overdue if debt.reminder])
        | Q(key__startswith="offer:", customer_id__in={debt.item.customer_id for debt in overdue})
        | Q(Exists(unsettled), key__regex="^(plan|return):")
        | Q(key__in=[decision.mail_key for decision in coming_decisions(today)])
    )


def runs_to_post() -> QuerySet[PrintRun]:
    return PrintRun.objects.filter(posted_on=None)


def postal_addresses(customer_ids: Collection[str], *, today: date) -> dict[str, list[str]]:
    """The administrator's, the customer's own, or where they are or were last supplied."""
    theirs = Contract.objects.filter(customer__in=customer_ids).select_related("connection")
    ranked = sorted(theirs, key=lambda each: (each.supplies_on(today), each.starts_on))
    supplied = {each.customer_id: each.connection.address_lines for each in ranked}
    found = {}
    for customer in Customer.objects.filter(pk__in=customer_ids):
        reader = customer.administrator or customer
        if lines := reader.address_lines or supplied.get(customer.pk):
            found[customer.pk] = [reader.name, *lines]
    return found
