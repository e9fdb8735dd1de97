"""Ending supply for debt. Only a person decides it; Kestrel itself only ever takes it back."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.billing.collection import queries as collection
from apps.billing.models import Supplier
from apps.contracts import operations as contracts
from apps.contracts.models import Contract, Customer, Ending
from apps.contracts.operations.endings import end_for_debt
from apps.desk import queries
from apps.desk.models import Decision
from apps.desk.path import Path
from apps.desk.schemas import DecisionIn
from kestrel.core.notation import day
from kestrel.core.periods import DAY
from kestrel.core.refusals import Conflict, Refusal
from kestrel.mail.operations import send_template

SHORTEST_NOTICE, LONGEST_NOTICE = 14 * DAY, 90 * DAY
# The letter must have gone out this long before, or supply goes on.
LAST_WARNING = 7 * DAY


class SupplyMayNotEnd(Conflict):
    pass


class BadDecision(Refusal):
    pass


def lock(customer_id: str) -> Customer:
    """So that a decision and what would bar it take turns."""
    own = Contract.objects.filter(customer=customer_id)
    contracts.lock_contracts(list(own.values_list("pk", flat=True)))
    return contracts.lock_customer_to_change(customer_id)


@transaction.atomic
def end_supply(customer_id: str, form: DecisionIn, *, now: datetime) -> Decision:
    customer, today = lock(customer_id), timezone.localdate(now)
    review_decision(customer_id, now=now)
    if coming := queries.coming_decisions(today).filter(customer=customer).first():
        raise SupplyMayNotEnd(f"{coming.decided_by} has decided to end it on {coming.ends_on}.")
    path = queries.path(customer_id, today=today)
    if path.obstacles:
        raise SupplyMayNotEnd(" ".join(["Supply may not end for debt.", *path.obstacles]))
    if not today + SHORTEST_NOTICE <= form.on <= today + LONGEST_NOTICE:
        raise BadDecision(
            f"Choose a day from {today + SHORTEST_NOTICE} up to {today + LONGEST_NOTICE}."
        )
    ending = _chosen(customer_id, form)
    decision = Decision.objects.create(
        customer=customer,
        ends_on=form.on,
        amount=path.amount,
        reason=form.reason,
        evidence="\n".join(_evidence(path, ending)),
        administrator=customer.administrator_name,
        decided_by=form.by,
        decided_at=now,
    )
    for contract in ending:
        end_for_debt(contract.pk, on=form.on, now=now)
    context = {
        "decision": decision,
        "connections": [contract.connection for contract in ending],
        "references": ", ".join(dict.fromkeys(x.reference or customer_id for x in path.overdue)),
        "supplier": Supplier.objects.first(),
    }
    send_template("supply_ends", key=decision.mail_key, customer=customer, context=context)
    return decision


def review_decisions(*, now: datetime) -> None:
    today = timezone.localdate(now)
    ids = {*queries.endings_to_review(today).values_list("contract__customer", flat=True)}
    ids |= {*queries.coming_decisions(today).values_list("customer", flat=True)}
    for customer_id in sorted(ids):
        review_decision(customer_id, now=now)


@transaction.atomic
def review_decision(customer_id: str, *, now: datetime) -> bool:
    """Takes back an end for debt that is no longer allowed. Returns if it did."""
    today = timezone.localdate(now)
    endings = queries.endings_to_review(today).filter(contract__customer=customer_id)
    if not (endings.exists() or queries.coming_decisions(today).filter(customer=customer_id)):
        return False
    customer = lock(customer_id)
    decision = customer.debt_decisions.filter(withdrawn_at=None).order_by("pk").last()
    bars = queries.path(customer_id, today=today).bars or _not_announced(decision, today)
    reopened = False
    for ending in endings if bars else []:
        with suppress(Conflict):  # A next occupant takes over on that day.
            contracts.reopen_contract(ending.contract_id, reason="It may no longer end", now=now)
            reopened = True
    if decision and not _standing_under(decision):
        decision.withdrawn_at = now
        decision.withdrawn_because = " ".join(bars) or "The contracts no longer end for debt."
        decision.save()
        if queries.contracts_to_end(customer_id, on=decision.ends_on):
            context = {"decision": decision, "supplier": Supplier.objects.first()}
            key = decision.withdrawal_key
            send_template("supply_goes_on", key=key, customer=customer, context=context)
    return reopened


def _standing_under(decision: Decision) -> QuerySet[Ending]:
    return queries.endings_for_debt().filter(
        contract__customer=decision.customer_id, created_at__gte=decision.decided_at
    )


def _not_announced(decision: Decision | None, today: date) -> list[str]:
    if decision is None:
        return ["Nobody's decision stands."]
    if decision.administrator != decision.customer.administrator_name:
        return ["Somebody else gets their post now, and has not had the letter."]
    key, customer_id = decision.mail_key, decision.customer_id
    notices = collection.Notices([key], [customer_id], today=today)
    went_out = notices.went_out(key, customer_id, timezone.localdate(decision.decided_at))
    last = decision.ends_on - LAST_WARNING
    return [f"The letter had not gone out by {day(last)}."] if (went_out or today) > last else []


def _chosen(customer_id: str, form: DecisionIn) -> list[Contract]:
    running = {each.pk: each for each in queries.contracts_to_end(customer_id, on=form.on)}
    if others := [pk for pk in form.contracts if pk not in running]:
        raise BadDecision(
            f"{others[0]} is no contract of {customer_id} that supplies on {form.on}."
        )
    if not running:
        raise BadDecision(f"No contract of {customer_id} supplies on {form.on}.")
    return [each for pk, each in running.items() if pk in (form.contracts or running)]


def _evidence(path: Path, ending: list[Contract]) -> Iterator[str]:
    assert path.debt
    yield f"Ends {', '.join(each.pk for each in ending)}, for {path.debt.item}."
    for stage in path.stages:
        for each in stage.evidence:
            if each.on:
                yield f"{stage.duty.label}, {day(each.on)}: {each.text}"
