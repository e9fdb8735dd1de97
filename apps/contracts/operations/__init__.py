"""Every change to customers, connections, products and contracts."""

from .connections import add_connections, change_connection, set_shared_grid_fees
from .contracts import (
    ConnectionTaken,
    NotConnected,
    add_contracts,
    change_contract,
    lock_contract,
    lock_contracts,
    set_instalments,
)
from .customers import add_customers, change_customer, lock_customer, set_login
from .mandates import InvalidIban, change_bank_account, end_mandate, note_mandates_used
from .products import InvalidProduct, add_products
from .rows import AlreadyExists, UnknownReference

__all__ = [
    "AlreadyExists",
    "ConnectionTaken",
    "InvalidIban",
    "InvalidProduct",
    "NotConnected",
    "UnknownReference",
    "add_connections",
    "add_contracts",
    "add_customers",
    "add_products",
    "change_bank_account",
    "change_connection",
    "change_contract",
    "change_customer",
    "end_mandate",
    "lock_contract",
    "lock_contracts",
    "lock_customer",
    "note_mandates_used",
    "set_instalments",
    "set_login",
    "set_shared_grid_fees",
]
