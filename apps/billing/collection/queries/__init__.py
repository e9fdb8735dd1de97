from apps.billing.queries.mandates import valid_mandates

from .bank import Booked, as_booked, audit, difference, known_until
from .due import NextPayment, next_payment, open_debts, unpaid_terms
from .items import (
    customers_to_remind,
    invoice_of,
    overdue,
    plans_in_force,
    standing_holds,
)
from .work import (
    awaiting_decision,
    awaiting_refund,
    batches,
    outdated_orders,
    unmatched_lines,
    unsent_batches,
)

__all__ = [
    "Booked",
    "NextPayment",
    "as_booked",
    "audit",
    "awaiting_decision",
    "awaiting_refund",
    "batches",
    "customers_to_remind",
    "difference",
    "invoice_of",
    "known_until",
    "next_payment",
    "open_debts",
    "outdated_orders",
    "overdue",
    "plans_in_force",
    "standing_holds",
    "unmatched_lines",
    "unpaid_terms",
    "unsent_batches",
    "valid_mandates",
]
