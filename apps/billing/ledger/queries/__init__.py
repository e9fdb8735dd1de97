from .audit import audit
from .customers import StatementLine, balance, balance_annotation, balances, open_items, statement
from .references import bare, entries_referred_to

__all__ = [
    "StatementLine",
    "audit",
    "balance",
    "balance_annotation",
    "balances",
    "bare",
    "entries_referred_to",
    "open_items",
    "statement",
]
