"""Walking all contracts with their invoices, for the reports and checks that need every one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

from django.conf import settings
from django.db.models import QuerySet

from apps.billing.models import Invoice
from apps.contracts.models import Contract


def in_batches(contracts: QuerySet[Contract]) -> Iterator[list[Contract]]:
    after = ""
    while batch := list(
        contracts.filter(pk__gt=after).order_by("pk")[: settings.KESTREL_BILL_BATCH]
    ):
        yield batch
        after = batch[-1].pk


def invoices_by_year(
    contracts: Sequence[Contract], *, issued_before: date = date.max
) -> dict[tuple[str, date], list[Invoice]]:
    """By contract id and the start of the settlement year; without what they state."""
    invoices = Invoice.objects.filter(contract__in=contracts, issued_on__lt=issued_before)
    found = defaultdict(list)
    for invoice in invoices.defer("statement", "basis"):
        found[invoice.contract_id, invoice.year_starts_on].append(invoice)
    return found
