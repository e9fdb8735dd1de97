from .decisions import end_supply, review_decision, review_decisions
from .notes import add_note, change_note, close_note, reopen_note
from .post import cancel_run, leave_unsent, mail_instead, mark_posted, start_run
from .privacy import erase_records
from .protections import lift_protection, protect
from .steps import record_signals, record_step, send_offer, withdraw_step

__all__ = [
    "add_note",
    "cancel_run",
    "change_note",
    "close_note",
    "end_supply",
    "erase_records",
    "leave_unsent",
    "lift_protection",
    "mail_instead",
    "mark_posted",
    "protect",
    "record_signals",
    "record_step",
    "reopen_note",
    "review_decision",
    "review_decisions",
    "send_offer",
    "start_run",
    "withdraw_step",
]
