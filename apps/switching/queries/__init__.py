"""What other apps may read about sign-ups and the market."""

from .audit import audit
from .messages import (
    NoSuchRequest,
    is_practice,
    later_requests,
    market_request,
    market_requests,
    notices_needing_attention,
    requests_at_the_desk,
    requests_needing_attention,
)
from .reconciliations import differences_table, reconciliation
from .signups import (
    NoSuchSignUp,
    can_withdraw,
    signup,
    signups,
    signups_about,
    signups_of,
    withdraw_until,
)

__all__ = [
    "NoSuchRequest",
    "NoSuchSignUp",
    "audit",
    "can_withdraw",
    "differences_table",
    "is_practice",
    "later_requests",
    "market_request",
    "market_requests",
    "notices_needing_attention",
    "reconciliation",
    "requests_at_the_desk",
    "requests_needing_attention",
    "signup",
    "signups",
    "signups_about",
    "signups_of",
    "withdraw_until",
]
