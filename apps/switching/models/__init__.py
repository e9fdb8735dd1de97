from .messages import MarketNotice, MarketRequest
from .reconciliations import Difference, Reconciliation
from .signups import SignUp, Supply

__all__ = ["Difference", "MarketNotice", "MarketRequest", "Reconciliation", "SignUp", "Supply"]
