from apps.billing.collection.position import Debt, Position
from apps.billing.queries.mandates import valid_mandates

from .bank import Booked, as_booked, audit, difference, known_until, statements_after_a_gap
from .due import NextPayment, next_payment, next_payment_of, open_debts, unpaid_terms
from .explanations import explain, explain_debts, explain_new, title_of
from .faults import audit_positions
from .items import (
    customers_to_remind,
    invoice_of,
    overdue,
    plans_in_force,
    standing_holds,
)
from .letters import letter_files
from .notices import letters_to_post
from .standing import position, positions
from .unusual import awaiting_review, unusual_in
from .work import (
    awaiting_decision,
    awaiting_refund,
    batches,
    missed_plans,
    outdated_orders,
    refused_debits,
    unmatched_lines,
    unsent_batches,
)

__all__ = [
    "Booked",
    "Debt",
    "NextPayment",
    "Position",
    "as_booked",
    "audit",
    "audit_positions",
    "awaiting_decision",
    "awaiting_refund",
    "awaiting_review",
    "batches",
    "customers_to_remind",
    "difference",
    "explain",
    "explain_debts",
    "explain_new",
    "invoice_of",
    "known_until",
    "letter_files",
    "letters_to_post",
    "missed_plans",
    "next_payment",
    "next_payment_of",
    "open_debts",
    "outdated_orders",
    "overdue",
    "plans_in_force",
    "position",
    "positions",
    "refused_debits",
    "standing_holds",
    "statements_after_a_gap",
    "title_of",
    "unmatched_lines",
    "unpaid_terms",
    "unsent_batches",
    "unusual_in",
    "valid_mandates",
]
