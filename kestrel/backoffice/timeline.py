"""What has happened to a customer, gathered from every app."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple

from django.contrib.admin.models import LogEntry
from django.db.models import Q, QuerySet
from django.utils.text import Truncator
from django.utils.timezone import localdate

from apps.billing.ledger.models import INVOICED, Item
from apps.contracts import queries as contracts
from apps.contracts.models import Contract, Customer, Ending
from apps.switching import queries as switching
from apps.switching.models import MarketNotice, MarketRequest
from kestrel.core.modeladmin import link_to
from kestrel.core.notation import day, euros
from kestrel.core.periods import midnight
from kestrel.mail.models import Mail

LONGEST = 15


class Moment(NamedTuple):
    at: datetime
    what: str
    # Stands in front of `what`.
    link: str = ""

    @property
    def day(self) -> date:
        return localdate(self.at)


def timeline_of(customer: Customer) -> list[Moment]:
    """The latest first. Each source gives its own in order, which settles ties."""
    moments = [*_market(customer), *_contracts(customer), *_money(customer), *_contact(customer)]
    moments += _desk(customer)
    return sorted(moments, key=lambda moment: moment.at)[::-1]


def staff_changes_to(customer: Customer) -> QuerySet[LogEntry]:
    """Whatever staff did on the pages of this customer, their contracts, moves and notes."""
    keys = {
        "customer": [customer.pk],
        "debtor": [customer.pk],
        "arrears": [customer.pk],
        "note": customer.notes.values_list("pk", flat=True),
        "step": customer.arrears_steps.values_list("pk", flat=True),
        "protection": customer.protections.values_list("pk", flat=True),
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
    changes = staff_changes_to(customer).exclude(content_type__app_label="desk")  # see `_desk`
    for change in changes.select_related("user").reverse():
        what = "; ".join(change.get_change_message().splitlines())
        yield Moment(change.action_time, f"{change.user}: {what}")


def _desk(customer: Customer) -> Iterator[Moment]:
    for note in customer.notes.select_related("owner").order_by("pk"):
        link = link_to(note, note.get_kind_display())
        what = f"noted by {note.written_by}: {Truncator(note.text).chars(300)}"
        if note.answer_by and note.is_open:
            what += f" (for {note.owner or 'anybody'} to answer by {day(note.answer_by)})"
        yield Moment(note.written_at, what, link)
        if note.closed_at:
            answer = Truncator(note.answer).chars(300)
            yield Moment(note.closed_at, f"answered by {note.closed_by}: {answer}", link)
    for step in customer.arrears_steps.filter(withdrawn_at=None).order_by("pk"):
        at = step.recorded_at if localdate(step.recorded_at) == step.on else midnight(step.on)
        link = link_to(step, step.get_kind_display())
        yield Moment(at, f"({step.recorded_by}): {Truncator(step.evidence).chars(300)}", link)
    for each in customer.protections.order_by("pk"):
        yield Moment(each.recorded_at, f"noted by {each.recorded_by}", link_to(each, "Protection"))
        if each.lifted_at:
            yield Moment(each.lifted_at, "lifted", link_to(each, "Protection"))
    for decision in customer.debt_decisions.order_by("pk"):
        yield Moment(decision.decided_at, f"by {decision.decided_by}", link_to(decision))
        if decision.withdrawn_at:
            yield Moment(decision.withdrawn_at, "taken back", link_to(decision))
