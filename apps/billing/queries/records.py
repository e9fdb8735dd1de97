from django.db.models import QuerySet

from apps.billing.models import BillRun, Hold, Invoice, Supplier, TaxRow
from kestrel.core.refusals import NotFound


class NoSuchInvoice(NotFound):
    pass


class NoSuchBillRun(NotFound):
    pass


def supplier() -> Supplier | None:
    return Supplier.objects.first()


def tax_rows() -> QuerySet[TaxRow]:
    return TaxRow.objects.all()


def invoices() -> QuerySet[Invoice]:
    """Oldest first, each with the invoice that it credits or is credited by."""
    return Invoice.objects.select_related("credits", "credit_note")


def invoice(number: str) -> Invoice:
    try:
        return invoices().get(number=number)
    except Invoice.DoesNotExist:
        raise NoSuchInvoice(f"There is no invoice {number}.") from None


def bill_run(run_id: int) -> BillRun:
    try:
        return BillRun.objects.get(pk=run_id)
    except BillRun.DoesNotExist:
        raise NoSuchBillRun(f"There is no bill run {run_id}.") from None


def holds() -> QuerySet[Hold]:
    return Hold.objects.all()
