"""Every change to sign-ups, and to what is asked of the market or told by it."""

from .answers import AlreadyAnswered, InvalidAnswer, confirm, expire_requests, reject
from .leaving import InvalidNotice, give_notice
from .notices import mark_notice_seen, receive_notice, take_up_notices
from .privacy import erase_signups_of, erase_unchecked, erase_unfinished
from .reconciling import reconcile
from .requests import mark_request_seen
from .signups import (
    CannotAskAgain,
    CannotWithdraw,
    InvalidSignUp,
    ask_again,
    submit,
    verify_email,
    withdraw,
)

__all__ = [
    "AlreadyAnswered",
    "CannotAskAgain",
    "CannotWithdraw",
    "InvalidAnswer",
    "InvalidNotice",
    "InvalidSignUp",
    "ask_again",
    "confirm",
    "erase_signups_of",
    "erase_unchecked",
    "erase_unfinished",
    "expire_requests",
    "give_notice",
    "mark_notice_seen",
    "mark_request_seen",
    "receive_notice",
    "reconcile",
    "reject",
    "submit",
    "take_up_notices",
    "verify_email",
    "withdraw",
]
