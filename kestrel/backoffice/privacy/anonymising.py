"""Forgetting a former customer. Invoices, the ledger and bank records stay, as tax law requires."""

from datetime import date, datetime

from axes.models import AccessAttempt, AccessFailureLog, AccessLog
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.billing.collection.operations.privacy import erase_remarks
from apps.billing.ledger import queries as ledger
from apps.contracts import operations as contracts
from apps.contracts.models import Contract, Customer, Ending
from apps.contracts.operations.privacy import erase_details
from apps.desk.operations import erase_records
from apps.switching.operations import erase_signups_of
from kestrel.access.models import Submission
from kestrel.backoffice.models import ComparedBill
from kestrel.backoffice.timeline import staff_changes_to
from kestrel.core.refusals import Conflict
from kestrel.mail.models import Mail

ERASED = "(Erased when the customer was anonymised.)"


class HasNotLeft(Conflict):
    pass


@transaction.atomic
def anonymise(customer_id: str, *, now: datetime) -> None:
    own = Contract.of_any_status.filter(customer=customer_id)
    contracts.lock_contracts(list(own.values_list("pk", flat=True)))
    customer = contracts.lock_customer(customer_id)
    _refuse_unless_gone(customer, today=timezone.localdate(now))

    for entries in (staff_changes_to(customer), _other_mentions(customer)):
        entries.update(object_repr=customer.pk, change_message=ERASED)
    Mail.objects.filter(customer_id=customer.pk).delete()
    customer.agreements.all().delete()
    Submission.objects.exclude(said=[]).update(said=[])  # Any of these may name them.
    ComparedBill.objects.filter(contract__in=own.values("pk")).delete()
    _erase_login(customer)
    erase_remarks(customer.pk)
    erase_records(customer.pk)
    erase_signups_of(customer)
    erase_details(customer, now=now)


def _refuse_unless_gone(customer: Customer, *, today: date) -> None:
    own = Contract.of_any_status.filter(customer=customer).exclude(status="canceled")
    if running := own.filter(Q(ends_on=None) | Q(ends_on__gt=today)).first():
        raise HasNotLeft(f"Contract {running} has not ended.")
    endings = Ending.objects.filter(contract__in=own, revoked_at=None)
    if unbilled := endings.filter(invoice=None).first():
        raise HasNotLeft(f"Contract {unbilled.contract_id} has no final invoice yet.")
    if balance := ledger.balance(customer.pk):
        raise HasNotLeft(f"The balance of {customer.pk} is {balance}; settle it first.")


def _other_mentions(customer: Customer) -> QuerySet[LogEntry]:
    """In the staff log: in a selection under any name, and on their holds, mail and login."""
    mentions = Q(
        content_type__model__in=["customer", "debtor", "arrears"],
        object_repr__contains=f"({customer.pk})",
    )
    for rows in (
        customer.collection_holds.all(),
        Mail.objects.filter(customer_id=customer.pk),
        User.objects.filter(customer=customer, is_staff=False),
    ):
        keys = [str(pk) for pk in rows.values_list("pk", flat=True)]
        mentions |= Q(
            content_type=ContentType.objects.get_for_model(rows.model), object_id__in=keys
        )
    return LogEntry.objects.filter(mentions)


def _erase_login(customer: Customer) -> None:
    logins = User.objects.filter(customer=customer, is_staff=False)
    names = [customer.email.upper(), *(login.username.upper() for login in logins)]
    for log in (AccessAttempt, AccessFailureLog, AccessLog):
        log.objects.filter(username__in=names).delete()
    logins.delete()
