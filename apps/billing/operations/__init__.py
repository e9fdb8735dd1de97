"""Every change to invoices, bill runs, the supplier's details and the tax table."""

from apps.billing.cycle.drafts import OldCharges

from .billing import (
    BillingResult,
    EndingRevoked,
    NoSupplier,
    NotEndedYet,
    Outcome,
    bill_contracts,
    issue_final_invoice,
)
from .bookings import book, book_everything
from .credit_notes import AlreadyCredited, CannotCredit, issue_credit_note
from .retention import apply_retention
from .runs import run_batch, start_bill_run, start_scheduled_run, work_on
from .setup import (
    confirm_tax_rows,
    remove_tax_row,
    replace_tax_rows,
    set_schedule,
    set_supplier,
    set_tax_row,
)
from .takeover import CannotTakeOver, TakenOverYear, rate_openings_again, take_over_years

__all__ = [
    "AlreadyCredited",
    "BillingResult",
    "CannotCredit",
    "CannotTakeOver",
    "EndingRevoked",
    "NoSupplier",
    "NotEndedYet",
    "OldCharges",
    "Outcome",
    "TakenOverYear",
    "apply_retention",
    "bill_contracts",
    "book",
    "book_everything",
    "confirm_tax_rows",
    "issue_credit_note",
    "issue_final_invoice",
    "rate_openings_again",
    "remove_tax_row",
    "replace_tax_rows",
    "run_batch",
    "set_schedule",
    "set_supplier",
    "set_tax_row",
    "start_bill_run",
    "start_scheduled_run",
    "take_over_years",
    "work_on",
]
