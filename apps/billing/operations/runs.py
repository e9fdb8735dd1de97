"""Bill runs. Each batch commits with its invoices, so after a crash only the others are left."""

import logging
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import islice

from django.conf import settings
from django.db import IntegrityError, InterfaceError, OperationalError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.billing import queries
from apps.billing.events import RunBillingBatch
from apps.billing.models import Batch, BillRun, Schedule
from apps.billing.models.runs import Held
from apps.billing.operations.billing import BillingResult, NoSupplier, bill_contracts, note_holds
from apps.contracts.models import Contract
from apps.contracts.operations import lock_contracts
from kestrel.events.bus import publish

logger = logging.getLogger(__name__)


@transaction.atomic
def start_bill_run(
    *, until: date, now: datetime, started_by: str, dry_run: bool = False
) -> BillRun:
    """Workers take it from here; `work_on` does the same without them."""
    today, notes = timezone.localdate(now), []
    if until > today:
        notes.append(f"{until} is still to come, so this run covers what is due by {today}.")
    if queries.supplier() is None:
        notes.append(str(NoSupplier()))
    run = BillRun.objects.create(
        until=min(until, today), dry_run=dry_run, started_at=now, started_by=started_by, notes=notes
    )
    ids = _contract_ids(run).iterator(chunk_size=10_000)
    batches = Batch.objects.bulk_create(
        Batch(run=run, first=chunk[0], last=chunk[-1], size=len(chunk))
        for chunk in iter(lambda: list(islice(ids, settings.KESTREL_BILL_BATCH)), [])
    )
    publish(*(RunBillingBatch(batch_id=batch.pk) for batch in batches))
    return run


@transaction.atomic
def start_scheduled_run(*, now: datetime) -> None:
    local = timezone.localtime(now)
    due = Schedule.objects.filter(enabled=True, at__lte=local.time())
    if due.exclude(last_run_on=local.date()).update(last_run_on=local.date()):
        start_bill_run(until=local.date(), now=now, started_by="the schedule")


@transaction.atomic
def run_batch(batch_id: int, *, now: datetime, wait: bool = True) -> bool:
    """Whether it is finished. Without `wait`, one that another worker has in hand is left."""
    batches = Batch.objects.select_related("run").filter(pk=batch_id)
    batch = batches.select_for_update(of=["self"], no_key=True, skip_locked=not wait).first()
    if batch and not batch.finished_at:
        ids = _contract_ids(batch.run).filter(pk__gte=batch.first, pk__lte=batch.last)
        outcome = _bill_apart(list(ids), batch.run, now)
        batch.issued, batch.total, batch.finished_at = outcome.issued, outcome.total, now
        batch.held, batch.held_count = outcome.held, len(outcome.held)
        batch.amounts = outcome.amounts if batch.run.dry_run else []
        batch.save()
    return batch is not None


def work_on(run: BillRun) -> Iterator[int]:
    """Bills in this process, beside any workers. Yields the size of each batch as it is done."""
    left = dict(run.batches.order_by("pk").values_list("pk", "size"))
    for wait in (False, True):
        for batch_id in list(left):
            if run_batch(batch_id, now=timezone.now(), wait=wait):
                yield left.pop(batch_id)


def _contract_ids(run: BillRun) -> "QuerySet[Contract, str]":
    started = Contract.objects.filter(starts_on__lte=run.until)
    return started.order_by("pk").values_list("pk", flat=True)


def _bill_apart(ids: Sequence[str], run: BillRun, now: datetime) -> BillingResult:
    """When billing fails, halves the contracts until the one at fault can be held alone."""
    try:
        return bill_contracts(ids, until=run.until, now=now, dry_run=run.dry_run)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        if len(ids) > 1:
            # All of them now: the first half takes the invoice counter, which is locked last.
            lock_contracts([] if run.dry_run else ids)
            half = len(ids) // 2
            return _bill_apart(ids[:half], run, now) + _bill_apart(ids[half:], run, now)
        held = [_failure(ids[0], error)]
    if not run.dry_run:
        note_holds(held, now=now)
    return BillingResult(held=held)


def _failure(contract_id: str, error: Exception) -> Held:
    if isinstance(error, IntegrityError) and "no_day_billed_twice" in str(error):
        reason = "Some of its days still stand billed to the connection's previous contract."
        return Held(contract_id, "days_billed_already", reason)
    logger.error("Billing %s failed", contract_id, exc_info=error)
    return Held(contract_id, "failed", f"Billing failed with {type(error).__name__}; see the log.")
