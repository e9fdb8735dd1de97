from apps.billing.collection.position import TIME_TO_PAY, Debt, Position
from apps.billing.collection.providers import chosen_provider
from apps.billing.collection.sepa.transfer_code import transfer_code
from apps.billing.queries.mandates import valid_mandates

from .bank import (
    Booked,
    accounts_behind,
    as_booked,
    audit,
    difference,
    known_until,
    statements_after_a_gap,
)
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
from .notices import Notices
from .paying import (
    NoSuchLink,
    Payable,
    PayLink,
    online_payments,
    payable_by,
    payable_of,
)
from .payouts import audit_provider, payouts_without_fees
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
    "TIME_TO_PAY",
    "Booked",
    "Debt",
    "NextPayment",
    "NoSuchLink",
    "Notices",
    "PayLink",
    "Payable",
    "Position",
    "accounts_behind",
    "as_booked",
    "audit",
    "audit_positions",
    "audit_provider",
    "awaiting_decision",
    "awaiting_refund",
    "awaiting_review",
    "batches",
    "chosen_provider",
    "customers_to_remind",
    "difference",
    "explain",
    "explain_debts",
    "explain_new",
    "invoice_of",
    "known_until",
    "missed_plans",
    "next_payment",
    "next_payment_of",
    "online_payments",
    "open_debts",
    "outdated_orders",
    "overdue",
    "payable_by",
    "payable_of",
    "payouts_without_fees",
    "plans_in_force",
    "position",
    "positions",
    "refused_debits",
    "standing_holds",
    "statements_after_a_gap",
    "title_of",
    "transfer_code",
    "unmatched_lines",
    "unpaid_terms",
    "unsent_batches",
    "unusual_in",
    "valid_mandates",
]
