"""What other apps may read about sign-ups and the market."""

from apps.switching.gateways import Gateway, gateway

from .messages import (
    NoSuchRequest,
    is_practice,
    market_request,
    market_requests,
    notices_needing_attention,
    requests_at_the_desk,
    requests_needing_attention,
)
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
    "Gateway",
    "NoSuchRequest",
    "NoSuchSignUp",
    "can_withdraw",
    "gateway",
    "is_practice",
    "market_request",
    "market_requests",
    "notices_needing_attention",
    "requests_at_the_desk",
    "requests_needing_attention",
    "signup",
    "signups",
    "signups_about",
    "signups_of",
    "withdraw_until",
]
