from .arrears import Debtor, Hold, Plan, Reminder, Term
from .orders import Batch, Collection, Order, RefundBatch
from .statements import BankLine, BankStatement

__all__ = [
    "BankLine",
    "BankStatement",
    "Batch",
    "Collection",
    "Debtor",
    "Hold",
    "Order",
    "Plan",
    "RefundBatch",
    "Reminder",
    "Term",
]
