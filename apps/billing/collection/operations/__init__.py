from .adjustments import TakenOverItem, grant_goodwill, take_over_items, write_off
from .bank_accounts import book_difference, list_account, unlist_account
from .batches import bank_file, cancel_batch, mark_sent, release_orders
from .debits import NothingToCollect, collect
from .holds import lift_hold, place_hold
from .plans import agree_plan, end_plan
from .queue import assign, match_again, set_aside, unassign
from .refunds import approve_refunds
from .reminders import request_reminders, send_reminder
from .reversal import remove_repeat, reverse_statement
from .statements import import_statements, preview_statements

__all__ = [
    "NothingToCollect",
    "TakenOverItem",
    "agree_plan",
    "approve_refunds",
    "assign",
    "bank_file",
    "book_difference",
    "cancel_batch",
    "collect",
    "end_plan",
    "grant_goodwill",
    "import_statements",
    "lift_hold",
    "list_account",
    "mark_sent",
    "match_again",
    "place_hold",
    "preview_statements",
    "release_orders",
    "remove_repeat",
    "request_reminders",
    "reverse_statement",
    "send_reminder",
    "set_aside",
    "take_over_items",
    "unassign",
    "unlist_account",
    "write_off",
]
