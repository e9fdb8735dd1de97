from .messages import MarketNotice, MarketRequest
from .signups import SignUp, Supply

__all__ = ["MarketNotice", "MarketRequest", "SignUp", "Supply"]
