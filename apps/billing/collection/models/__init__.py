from .arrears import Debtor, Hold, Plan, Reminder, Term
from .online import OnlinePayment, Payout
from .orders import Batch, Collection, Order, RefundBatch
from .statements import BankAccount, BankEntry, BankLine, BankStatement

__all__ = [
    "BankAccount",
    "BankEntry",
    "BankLine",
    "BankStatement",
    "Batch",
    "Collection",
    "Debtor",
    "Hold",
    "OnlinePayment",
    "Order",
    "Payout",
    "Plan",
    "RefundBatch",
    "Reminder",
    "Term",
]
