from apps.billing.collection import providers
from apps.billing.collection.providers import ProviderFailed

from .adjustments import (
    TakenOverItem,
    grant_goodwill,
    reverse_adjustment,
    take_over_items,
    write_off,
)
from .bank_accounts import book_difference, list_account, unlist_account
from .batches import bank_file, cancel_batch, mark_sent, release_orders
from .debits import NothingToCollect, allow_debits, collect, proposed_debits
from .holds import lift_hold, place_hold
from .online import AmountChanged, check_due_payments, check_payment, start_payment
from .payouts import fetch_payouts, set_fees
from .plans import agree_plan, end_plan
from .queue import assign, assign_payout, match_again, set_aside, unassign
from .refunds import approve_refunds, proposed_refunds
from .reminders import request_reminders, reword_reminder, send_reminder
from .reversal import remove_repeat, reverse_statement
from .setting_off import set_off
from .statements import import_statements, preview_statements

__all__ = [
    "AmountChanged",
    "NothingToCollect",
    "ProviderFailed",
    "TakenOverItem",
    "agree_plan",
    "allow_debits",
    "approve_refunds",
    "assign",
    "assign_payout",
    "bank_file",
    "book_difference",
    "cancel_batch",
    "check_due_payments",
    "check_payment",
    "collect",
    "end_plan",
    "fetch_payouts",
    "grant_goodwill",
    "import_statements",
    "lift_hold",
    "list_account",
    "mark_sent",
    "match_again",
    "place_hold",
    "preview_statements",
    "proposed_debits",
    "proposed_refunds",
    "providers",
    "release_orders",
    "remove_repeat",
    "request_reminders",
    "reverse_adjustment",
    "reverse_statement",
    "reword_reminder",
    "send_reminder",
    "set_aside",
    "set_fees",
    "set_off",
    "start_payment",
    "take_over_items",
    "unassign",
    "unlist_account",
    "write_off",
]
