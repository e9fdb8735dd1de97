from .audit import audit
from .clearings import latest_rebills, reversible, standing, written_off
from .customers import (
    StatementLine,
    balance,
    balance_annotation,
    balances,
    open_items,
    statement,
    statement_items,
    statement_lines,
)
from .months import first_open_day, months_to_close
from .references import bare, entries_referred_to, items_of

__all__ = [
    "StatementLine",
    "audit",
    "balance",
    "balance_annotation",
    "balances",
    "bare",
    "entries_referred_to",
    "first_open_day",
    "items_of",
    "latest_rebills",
    "months_to_close",
    "open_items",
    "reversible",
    "standing",
    "statement",
    "statement_items",
    "statement_lines",
    "written_off",
]
