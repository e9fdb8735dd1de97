from .adjustments import TakenOverItem, grant_goodwill, take_over_items, write_off
from .batches import bank_file, cancel_batch, mark_sent, release_orders
from .debits import NothingToCollect, collect
from .holds import lift_hold, place_hold
from .plans import agree_plan, end_plan
from .queue import assign, match_again, set_aside, unassign
from .refunds import approve_refunds
from .reminders import request_reminders, send_reminder
from .statements import book_difference, import_statements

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
    "mark_sent",
    "match_again",
    "place_hold",
    "release_orders",
    "request_reminders",
    "send_reminder",
    "set_aside",
    "take_over_items",
    "unassign",
    "write_off",
]
