"""Read these and point foreign keys at them; change them only through `operations`."""

from apps.billing.cycle.drafts import Kind
from apps.billing.rating.kinds import LINE_TYPES, Group, LineKind
from apps.billing.rating.lines import Line, Rating, Vat

from .bundles import BundledInvoice
from .invoices import BilledDays, Invoice, InvoiceCounter
from .pdfs import StoredPdf
from .runs import Batch, BillRun, Hold, Schedule
from .statement import Deduction, Register, Statement, UsagePoint, Volumes
from .supplier import Supplier
from .taxes import TaxRow
from .ubls import StoredUbl
from .wording import kind_label, line_label, unit_label
from .years import Booking, SettlementYear

__all__ = [
    "LINE_TYPES",
    "Batch",
    "BillRun",
    "BilledDays",
    "Booking",
    "BundledInvoice",
    "Deduction",
    "Group",
    "Hold",
    "Invoice",
    "InvoiceCounter",
    "Kind",
    "Line",
    "LineKind",
    "Rating",
    "Register",
    "Schedule",
    "SettlementYear",
    "Statement",
    "StoredPdf",
    "StoredUbl",
    "Supplier",
    "TaxRow",
    "UsagePoint",
    "Vat",
    "Volumes",
    "kind_label",
    "line_label",
    "unit_label",
]
