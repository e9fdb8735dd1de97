"""What a bookkeeper would want mended before a month is closed. None of it forbids closing."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from apps.billing import queries as billing
from apps.billing.collection import queries as collection
from apps.billing.collection.models import Batch, OnlinePayment, Order
from apps.billing.ledger.models import Cancellation
from apps.billing.models import Batch as RunBatch
from apps.billing.models import BillRun
from apps.contracts import queries as contracts
from kestrel.backoffice.work import list_url
from kestrel.core import notation
from kestrel.core.periods import Period
from kestrel.events.sagas import queries as sagas


@dataclass(frozen=True)
class OpenPoint:
    code: str
    label: str
    count: int
    advice: str
    # The admin's list where it is mended: `app.model?filters`.
    page: str

    @property
    def link(self) -> str:
        return list_url(self.page)


def open_points(month: Period) -> list[OpenPoint]:
    """Of this month and those before it, which close with it."""
    return [each for each in (*_of_billing(month), *_of_payments(month)) if each.count]


def _of_billing(month: Period) -> Iterator[OpenPoint]:
    unfinished = RunBatch.objects.filter(run=OuterRef("pk"), finished_at=None)
    runs = BillRun.objects.filter(~Exists(unfinished), dry_run=False, until__gte=month.end)
    supplied = contracts.contracts().filter(starts_on__lt=month.end)
    yield OpenPoint(
        "no_bill_run",
        "Contracts that wait for a bill run",
        0 if runs.exists() else supplied.filter(contracts.running_after(month.start)).count(),
        f"Run one until {notation.day(month.end)}, which also shows what is held",
        "billing.billrun",
    )
    yield OpenPoint(
        "held_contracts",
        "Held contracts",
        billing.holds().filter(contract__starts_on__lt=month.end).count(),
        "Mend the cause, and bill them",
        "billing.hold",
    )
    credited = Cancellation.objects.filter(credit_note__entry__booked_on__lt=month.end)
    yield OpenPoint(
        "rebills_due",
        "Credited invoices that are not billed again",
        credited.filter(awaits_rebill=True).count(),
        "Start a bill run",
        "billing.billrun",
    )
    yield OpenPoint(
        "provisional_tax_rows",
        "Tax rows to confirm",
        billing.tax_rows().filter(provisional=True, starts_on__lt=month.end).count(),
        "Check them against the published rates",
        "billing.taxrow",
    )
    yield OpenPoint(
        "stuck_moves",
        "Stuck moves",
        sagas.stuck().count(),
        "A final invoice may have to be credited",
        "contracts.move?saga__status__exact=stuck",
    )


def _of_payments(month: Period) -> Iterator[OpenPoint]:
    behind = collection.accounts_behind(month.last_day)
    yield OpenPoint(
        "missing_statements",
        "Bank accounts whose statements stop early",
        len(behind),
        f"Import those of {', '.join(behind)} up to {notation.day(month.last_day)}",
        "collection.bankstatement",
    )
    yield OpenPoint(
        "bank_differs",
        "Bank accounts that differ from the ledger",
        collection.statements_after_a_gap().count(),
        "A statement in between is missing",
        "collection.bankstatement",
    )
    yield OpenPoint(
        "unmatched_payments",
        "Unmatched payments",
        collection.unmatched_lines().filter(booked_on__lt=month.end).count(),
        "Assign each to a customer, or set it aside",
        f"collection.bankline?match__exact=unmatched&booked_on__lt={month.end}",
    )
    unsent = collection.unsent_batches().filter(execute_on__lt=month.end)
    for kind, label, page in [
        (Batch.Kind.COLLECTION, "Collections not sent", "collection.collection"),
        (Batch.Kind.REFUNDS, "Refund files not sent", "collection.refundbatch"),
    ]:
        yield OpenPoint(
            f"unsent_{kind}",
            label,
            unsent.filter(kind=kind).count(),
            "Give the file to the bank, or cancel it",
            f"{page}?status__exact=ready&execute_on__lt={month.end}",
        )
    due = Batch.objects.filter(status=Batch.Status.SENT, execute_on__lt=month.end)
    pending = Order.objects.filter(status=Order.Status.PENDING, batch__in=due)
    files = pending.order_by("batch").values_list("batch", flat=True).distinct()
    yield OpenPoint(
        "pending_orders",
        "Debits and refunds that no statement shows",
        pending.count(),
        "Import the statement, or the bank's rejection",
        f"collection.order?status__exact=pending&batch__in={','.join(files)}",
    )
    online = OnlinePayment.objects.filter(status=OnlinePayment.Status.OPEN)
    yield OpenPoint(
        "open_online_payments",
        "Online payments without an outcome",
        online.filter(created_at__lt=month.ends_at).count(),
        "Ask the payment provider again",
        "collection.onlinepayment?status__exact=open",
    )
    yield OpenPoint(
        "payouts_without_fees",
        "Payouts without fees",
        collection.payouts_without_fees().filter(paid_out_on__lt=month.end).count(),
        "Enter what the payment provider kept",
        f"collection.payout?fees__isempty=1&paid_out_on__lt={month.end}",
    )
