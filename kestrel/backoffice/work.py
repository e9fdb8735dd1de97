"""What needs doing, for the admin's start page."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import QuerySet
from django.urls import reverse

from apps.billing import queries as billing
from apps.billing.collection import queries as collection
from apps.contracts import queries as contracts
from apps.desk import queries as desk
from apps.metering import queries as metering
from apps.metering.models import Finding
from apps.metering.p4 import queries as p4
from apps.switching import queries as switching
from kestrel.events.models import ParkedSubject
from kestrel.events.sagas import queries as sagas
from kestrel.mail.models import Mail

MOST_COUNTED = 10_000


@dataclass(frozen=True)
class Pile:
    """Rows that wait for staff, and the admin's list that shows them: `app.model?filters`."""

    label: str
    advice: str
    rows: QuerySet[Any]
    page: str

    @property
    def url(self) -> str:
        return list_url(self.page)

    @property
    def permission(self) -> str:
        return self.page.partition("?")[0].replace(".", ".view_")

    def count(self) -> int:
        return self.rows.order_by().values("pk")[:MOST_COUNTED].count()


def list_url(page: str) -> str:
    model, mark, filters = page.partition("?")
    return reverse(f"admin:{model.replace('.', '_')}_changelist") + mark + filters


def piles_for(user: User | AnonymousUser, *, today: date) -> list[tuple[Pile, int]]:
    return [(pile, pile.count()) for pile in _piles(today) if user.has_perm(pile.permission)]


def _piles(today: date) -> Iterator[Pile]:
    findings = metering.open_findings()
    yield Pile(
        "Customers to answer",
        "Calls, notes and complaints that are due",
        desk.due_notes(today),
        "desk.note?waiting=due",
    )
    yield Pile(
        "Held contracts", "Not invoiced until the cause is mended", billing.holds(), "billing.hold"
    )
    yield Pile(
        "Findings that hold up billing",
        "Accept or reject the readings",
        findings.filter(kind__in=Finding.HOLDING),
        "metering.finding?state=holding",
    )
    yield Pile(
        "Meter readings to check",
        "A customer's doubtful reading: accept or reject it",
        metering.waiting_readings(),
        "metering.customerreading?status__exact=waiting",
    )
    if abs((year_end := metering.year_end(today)) - today).days <= 31:
        yield Pile(
            f"No reading of 1 January {year_end.year}",
            "Their meters send no intervals; customers with an e-mail address are asked",
            metering.contracts_without_reading(year_end, today=today),
            "metering.unreadcontract",
        )
    yield Pile(
        "Open findings", "Readings that look wrong or are missing", findings, "metering.finding"
    )
    yield Pile(
        "Silent meters",
        "They have stopped sending",
        findings.filter(kind=Finding.Kind.SILENT_METER),
        "metering.finding?kind__exact=silent_meter",
    )
    yield Pile(
        "Unregistered EANs",
        "Readings came, but there is no connection",
        findings.filter(kind=Finding.Kind.UNREGISTERED),
        "metering.finding?kind__exact=unregistered",
    )
    if p4.is_set_up():
        trouble = p4.present_trouble()
        advice = "; ".join(map(str, trouble)) or "Faults, silence or an expiring certificate"
        yield Pile("P4 trouble", advice, trouble, "p4.trouble")
    yield Pile(
        "Tax rows to confirm",
        "Check them against the published rates",
        billing.tax_rows().filter(provisional=True),
        "billing.taxrow",
    )
    yield Pile(
        "Unmatched payments",
        "Assign each to a customer",
        collection.unmatched_lines(),
        "collection.bankline?match__exact=unmatched",
    )
    yield Pile(
        "Collections to send",
        "Give the file to the bank",
        collection.unsent_batches().filter(kind="collection"),
        "collection.collection?status__exact=ready",
    )
    yield Pile(
        "Refund files to send",
        "Approved; give the file to the bank",
        collection.unsent_batches().filter(kind="refunds"),
        "collection.refundbatch?status__exact=ready",
    )
    yield Pile(
        "Missing statements",
        "The books differ from the bank, so no reminders go out",
        collection.statements_after_a_gap(),
        "collection.bankstatement",
    )
    yield Pile(
        "Payouts without fees",
        "Enter what the payment provider kept",
        collection.payouts_without_fees(),
        "collection.payout?fees__isempty=1",
    )
    yield Pile(
        "Unusual debits",
        "A scheduled collection leaves these for you",
        collection.awaiting_review(today),
        "collection.debtor?standing=unusual",
    )
    yield Pile(
        "Refused debits",
        "Not tried again until you allow it",
        collection.refused_debits(today),
        "collection.debtor?standing=refused",
    )
    yield Pile(
        "Letters to post",
        "Their debits and next reminders wait",
        desk.letters_to_post(today),
        "desk.letter",
    )
    yield Pile(
        "Print runs to post",
        "They count once they are marked as posted",
        desk.runs_to_post(),
        "desk.printrun?posted_on__isempty=1",
    )
    yield Pile(
        "Missed payment plans",
        "A term has not been paid",
        collection.missed_plans(today),
        "collection.plan?terms=missed",
    )
    yield Pile(
        "Debts to decide on",
        "Past the last reminder",
        collection.awaiting_decision(today),
        "desk.arrears?stage=decide",
    )
    yield Pile(
        "Debts to signal",
        "Hand the list to the municipality",
        desk.to_signal(today),
        "desk.arrears?stage=signal",
    )
    yield Pile(
        "Supply ending for debt",
        "Decided, and still to come",
        desk.coming_decisions(today),
        "desk.decision?withdrawn_at__isempty=1",
    )
    yield Pile(
        "Refunds to approve",
        "Customers who are in credit",
        collection.awaiting_refund(),
        "collection.debtor?standing=credit",
    )
    yield Pile(
        "Requests for the market",
        "Enter each in your provider's portal, and its answer here",
        switching.requests_at_the_desk(),
        "switching.marketrequest?status__exact=open",
    )
    yield Pile(
        "Market answers to look at",
        "Rejected, not answered in time, or held for you",
        switching.requests_needing_attention(),
        "switching.marketrequest?needs_attention__exact=1",
    )
    yield Pile(
        "Market notices to look at",
        "A loss or master data that does not fit",
        switching.notices_needing_attention(),
        "switching.marketnotice?needs_attention__exact=1",
    )
    yield Pile(
        "Stuck moves",
        "Reversing a step keeps failing",
        sagas.stuck(),
        "contracts.move?saga__status__exact=stuck",
    )
    yield Pile(
        "Moves to look at",
        "Canceled, with the old address let again",
        contracts.moves_needing_attention(),
        "contracts.move?needs_attention__exact=1",
    )
    yield Pile(
        "Dead letters",
        "Mend the cause, then retry or skip",
        ParkedSubject.objects.filter(retry_at=None),
        "events.parkedsubject",
    )
    yield Pile(
        "Undeliverable mail",
        "The mail server refused it",
        Mail.objects.filter(status=Mail.Status.FAILED),
        "mail.mail?status__exact=failed",
    )
