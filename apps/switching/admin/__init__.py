from .notices import MarketNoticeAdmin
from .reconciliations import ReconciliationAdmin
from .requests import MarketRequestAdmin
from .signups import SignUpAdmin

__all__ = ["MarketNoticeAdmin", "MarketRequestAdmin", "ReconciliationAdmin", "SignUpAdmin"]
