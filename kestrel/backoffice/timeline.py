"""What has happened to a customer, gathered from every app."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from django.contrib.admin.models import LogEntry
from django.db.models import Q, QuerySet
from django.utils.timezone import localdate

from apps.billing.ledger.models import INVOICED, Item
from apps.contracts import queries as contracts
from apps.contracts.models import Contract, Customer, Ending
from kestrel.mail.models import Mail

LONGEST = 15


class Moment(NamedTuple):
    day: date
    what: str


def timeline_of(customer: Customer) -> list[Moment]:
    """The latest first."""
    moments = [*_contracts(customer), *_money(customer), *_contact(customer)]
    return sorted(moments, key=lambda moment: moment.day, reverse=True)[:LONGEST]


def staff_changes_to(customer: Customer) -> QuerySet[LogEntry]:
    """Whatever staff did on the pages of this customer, their contracts and their moves."""
    keys = {
        "customer": [customer.pk],
        "debtor": [customer.pk],
        "contract": Contract.of_any_status.filter(customer=customer).values_list("pk", flat=True),
        "move": customer.moves.values_list("pk", flat=True),
    }
    about = [
        Q(content_type__model=name, object_id__in=[*map(str, pks)]) for name, pks in keys.items()
    ]
    return LogEntry.objects.filter(Q(*about, _connector=Q.OR)).order_by("-pk")


def _contracts(customer: Customer) -> Iterator[Moment]:
    for contract in contracts.contracts_of(customer.pk):
        where = contract.connection.address_line
        yield Moment(contract.starts_on, f"{contract} starts: {contract.product} at {where}")
    for ending in Ending.objects.filter(contract__customer=customer):
        yield Moment(localdate(ending.created_at), f"{ending}: {ending.get_cause_display()}")
        if ending.revoked_at:
            yield Moment(localdate(ending.revoked_at), f"{ending.contract_id} is reopened")
    for move in contracts.moves_of(customer.pk):
        yield Moment(move.move_out_on, f"Moving house: {move.saga.get_status_display().lower()}")


def _money(customer: Customer) -> Iterator[Moment]:
    items = Item.objects.filter(customer=customer).select_related("entry")
    for item in items.order_by("-entry__dated_on", "-pk")[:LONGEST]:
        entry = item.entry
        about = entry.description or entry.reference
        # An invoice can be in the customer's favour. For the rest, the kind tells the direction.
        amount = item.amount if entry.kind in INVOICED else abs(item.amount)
        yield Moment(entry.dated_on, f"{entry.get_kind_display()} of € {amount}: {about}")


def _contact(customer: Customer) -> Iterator[Moment]:
    # An invoice is on the timeline already.
    mails = Mail.objects.filter(customer_id=customer.pk, attachment="")
    for mail in mails.order_by("-created_at")[:LONGEST]:
        yield Moment(localdate(mail.created_at), f"Mail ({mail.status}): {mail.subject}")
    for change in staff_changes_to(customer).select_related("user")[:LONGEST]:
        what = "; ".join(change.get_change_message().splitlines())
        yield Moment(localdate(change.action_time), f"{change.user}: {what}")
