"""The steps of the statutory path that staff take."""

from collections.abc import Sequence
from datetime import date, datetime

from django.db import transaction
from django.utils import timezone

from apps.billing.collection.operations.plans import split
from apps.billing.models import Supplier
from apps.contracts import operations as contracts
from apps.desk import queries
from apps.desk.models import Step
from apps.desk.path import BEFORE_A_SIGNAL, Path
from apps.desk.schemas import OfferIn, StepIn
from kestrel.core.notation import euros
from kestrel.core.refusals import Conflict, Refusal
from kestrel.mail.operations import send_template

from .decisions import lock, review_decision


class NothingOverdue(Conflict):
    pass


class StepTooEarly(Conflict):
    pass


class BadStep(Refusal):
    pass


@transaction.atomic
def send_offer(customer_id: str, form: OfferIn, *, now: datetime) -> Step:
    """One letter that offers a plan and, to a household, points to debt help."""
    today = timezone.localdate(now)
    path = _overdue_path(customer_id, today)
    terms = split(path.amount, form.terms)
    if not all(terms):
        raise BadStep(f"{path.amount} is too little for {form.terms} terms.")
    said = f"Offered {form.terms} terms of {euros(terms[0])}"
    said += ", and pointed to debt help." if path.customer.is_household else "."
    step = _save(path, Step(kind=Step.Kind.OFFER, on=today, evidence=said), form.by, now)
    context = {
        "amount": path.amount,
        "terms": form.terms,
        "each": terms[0],
        "supplier": Supplier.objects.first(),
    }
    send_template("arrears_offer", key=step.mail_key, customer=path.customer, context=context)
    return step


@transaction.atomic
def record_step(customer_id: str, form: StepIn, *, now: datetime) -> Step:
    """For what was done outside Kestrel."""
    today = timezone.localdate(now)
    path, on = _overdue_path(customer_id, today), form.on or today
    if on > today:
        raise BadStep(f"Record a step once it has been taken: {on} is in the future.")
    if Step.Kind(form.kind) == Step.Kind.SIGNAL:
        _check_may_signal(path, on)
    return _save(path, Step(kind=form.kind, on=on, evidence=form.evidence), form.by, now)


@transaction.atomic
def record_signals(customer_ids: Sequence[str], form: StepIn, *, now: datetime) -> None:
    """All or none, and only for those whom the list for the municipality has."""
    listed = queries.to_signal(timezone.localdate(now)).values_list("pk", flat=True)
    if others := sorted(set(customer_ids) - set(listed)):
        raise StepTooEarly(f"Not on the list for the municipality: {', '.join(others[:10])}.")
    for customer_id in sorted(customer_ids):
        record_step(customer_id, form, now=now)


@transaction.atomic
def withdraw_step(step: Step, *, now: datetime) -> Step:
    """For one that was recorded by mistake. It stays on file, and no longer counts."""
    lock(step.customer_id)
    step.withdrawn_at = step.withdrawn_at or now
    step.save(update_fields=["withdrawn_at"])
    review_decision(step.customer_id, now=now)
    return step


def _overdue_path(customer_id: str, today: date) -> Path:
    contracts.lock_customer_to_change(customer_id)
    path = queries.path(customer_id, today=today)
    if not path.overdue:
        raise NothingOverdue(
            " ".join([f"Customer {customer_id} has nothing overdue.", *path.shields])
        )
    return path


def _check_may_signal(path: Path, on: date) -> None:
    if not path.customer.is_household:
        raise BadStep("Only a household's debt is signalled to the municipality.")
    if missing := [
        stage.duty.label.lower()
        for stage in path.stages
        if stage.duty in BEFORE_A_SIGNAL and (stage.done_on or date.max) > on
    ]:
        raise StepTooEarly(f"These come before a signal on {on}: {'; '.join(missing)}.")


def _save(path: Path, step: Step, by: str, now: datetime) -> Step:
    if not (items := [debt.item for debt in path.overdue if debt.item.due_on < step.on]):
        raise BadStep(f"Nothing of what is overdue now was overdue on {step.on}.")
    step.customer, step.recorded_by, step.recorded_at = path.customer, by, now
    step.save()
    step.items.set(items)
    return step
