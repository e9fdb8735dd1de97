"""What has happened to a customer, gathered from every app."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple

from django.contrib.admin.models import LogEntry
from django.db.models import Q, QuerySet
from django.utils.timezone import localdate

from apps.billing.ledger.models import INVOICED, Item
from apps.contracts import queries as contracts
from apps.contracts.models import Contract, Customer, Ending
from apps.switching import queries as switching
from apps.switching.models import MarketNotice, MarketRequest
from kestrel.core.notation import day, euros
from kestrel.core.periods import midnight
from kestrel.mail.models import Mail

LONGEST = 15


class Moment(NamedTuple):
    at: datetime
    what: str

    @property
    def day(self) -> date:
        return localdate(self.at)


def timeline_of(customer: Customer) -> list[Moment]:
    """The latest first. Each source gives its own in order, which settles ties."""
    moments = [*_market(customer), *_contracts(customer), *_money(customer), *_contact(customer)]
    return sorted(moments, key=lambda moment: moment.at)[::-1]


def staff_changes_to(customer: Customer) -> QuerySet[LogEntry]:
    """Whatever staff did on the pages of this customer, their contracts and their moves."""
    keys = {
        "customer": [customer.pk],
        "debtor": [customer.pk],
        "contract": Contract.of_any_status.filter(customer=customer).values_list("pk", flat=True),
        "signup": switching.signups_about(customer).values_list("pk", flat=True),
        "marketrequest": _requests_of(customer).values_list("pk", flat=True),
        "move": customer.moves.values_list("pk", flat=True),
    }
    about = [
        Q(content_type__model=name, object_id__in=[*map(str, pks)]) for name, pks in keys.items()
    ]
    return LogEntry.objects.filter(Q(*about, _connector=Q.OR)).order_by("-pk")


def _requests_of(customer: Customer) -> QuerySet[MarketRequest]:
    """By keys, since an OR across the two joins would read every request."""
    requests = MarketRequest.objects.values_list("pk", flat=True)
    keys = [
        *requests.filter(contract__customer=customer),
        *requests.filter(supply__signup__customer=customer),
    ]
    return MarketRequest.objects.filter(pk__in=keys).order_by("pk")


def _market(customer: Customer) -> Iterator[Moment]:
    for signup in customer.signups.order_by("created_at"):
        yield Moment(signup.created_at, f"Signed up for {signup.address_line}")
    for request in _requests_of(customer):
        status = request.get_status_display().lower()
        yield Moment(request.answered_at or request.created_at, f"Market: {request}: {status}")
    for notice in MarketNotice.objects.filter(contract__customer=customer).order_by("pk"):
        yield Moment(notice.received_at, f"Market: {notice}")


def _contracts(customer: Customer) -> Iterator[Moment]:
    for contract in contracts.contracts_of(customer.pk):
        where = contract.connection.address_line
        yield Moment(
            midnight(contract.starts_on), f"{contract} starts: {contract.product} at {where}"
        )
    for ending in Ending.objects.filter(contract__customer=customer):
        yield Moment(ending.created_at, f"{ending}: {ending.get_cause_display()}")
        if ending.revoked_at:
            yield Moment(ending.revoked_at, f"{ending.contract_id} is reopened")
    for move in contracts.moves_of(customer.pk):
        status = move.saga.get_status_display().lower()
        yield Moment(move.saga.created_at, f"Moving house on {day(move.move_out_on)}: {status}")


def _money(customer: Customer) -> Iterator[Moment]:
    items = Item.objects.filter(customer=customer).select_related("entry")
    for item in items.order_by("pk"):
        entry = item.entry
        about = entry.description or entry.reference
        # An invoice can be in the customer's favour. For the rest, the kind tells the direction.
        amount = item.amount if entry.kind in INVOICED else abs(item.amount)
        # The time of booking counts only where that was on the day itself.
        at = (
            entry.created_at
            if entry.created_at and localdate(entry.created_at) == entry.dated_on
            else None
        )
        what = f"{entry.get_kind_display()} of {euros(amount)}: {about}"
        yield Moment(at or midnight(entry.dated_on), what)
    for attempt in customer.online_payments.exclude(status="paid").order_by("created_at"):
        what = f"Online payment of {euros(attempt.amount)} ({attempt.status})"
        yield Moment(attempt.created_at, f"{what}: {attempt.description}")


def _contact(customer: Customer) -> Iterator[Moment]:
    # An invoice is on the timeline already.
    mails = Mail.objects.filter(customer_id=customer.pk).exclude(key__startswith="invoice:")
    for mail in mails.order_by("created_at").defer("body"):
        yield Moment(mail.created_at, f"Mail ({mail.status}): {mail.subject}")
    for change in staff_changes_to(customer).select_related("user").reverse():
        what = "; ".join(change.get_change_message().splitlines())
        yield Moment(change.action_time, f"{change.user}: {what}")
