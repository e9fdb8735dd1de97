"""Every change to customers, connections, products and contracts."""

from .administrators import appoint_administrator, end_administration
from .connections import add_connections, change_connection
from .consents import ConsentNeeded, give_consent, withdraw_consent
from .contracts import (
    ConnectionTaken,
    NotConnected,
    add_contracts,
    change_contract,
    choose_instalment,
    lock_contract,
    lock_contract_of_any_status,
    lock_contracts,
    note_taken_over,
    set_instalments,
)
from .customers import (
    add_customers,
    change_customer,
    lock_customer,
    lock_customer_to_change,
    set_login,
)
from .endings import (
    AlreadyEnded,
    cancel_in_cooling_off,
    end_as_the_market_says,
    end_contract,
    reopen_contract,
    void_contract,
)
from .extras import Notice, add_extras, change_extra, remove_extra, set_extras
from .grid_fees import add_shared_grid_fees, remove_shared_grid_fee, set_shared_grid_fees
from .mandates import (
    InvalidBic,
    InvalidIban,
    NoMandate,
    amend_mandate,
    change_bank_account,
    check_bic_is_known,
    end_mandate,
    note_mandates_used,
    resume_mandate,
)
from .moves import announce_move, cancel_move, change_move, clear_move, mark_move_seen, refuse_move
from .prices import add_price, set_prices
from .product_changes import change_product_of, roll_over_due
from .products import add_products, change_product
from .rows import AlreadyExists, UnknownReference

__all__ = [
    "AlreadyEnded",
    "AlreadyExists",
    "ConnectionTaken",
    "ConsentNeeded",
    "InvalidBic",
    "InvalidIban",
    "NoMandate",
    "NotConnected",
    "Notice",
    "UnknownReference",
    "add_connections",
    "add_contracts",
    "add_customers",
    "add_extras",
    "add_price",
    "add_products",
    "add_shared_grid_fees",
    "amend_mandate",
    "announce_move",
    "appoint_administrator",
    "cancel_in_cooling_off",
    "cancel_move",
    "change_bank_account",
    "change_connection",
    "change_contract",
    "change_customer",
    "change_extra",
    "change_move",
    "change_product",
    "change_product_of",
    "check_bic_is_known",
    "choose_instalment",
    "clear_move",
    "end_administration",
    "end_as_the_market_says",
    "end_contract",
    "end_mandate",
    "give_consent",
    "lock_contract",
    "lock_contract_of_any_status",
    "lock_contracts",
    "lock_customer",
    "lock_customer_to_change",
    "mark_move_seen",
    "note_mandates_used",
    "note_taken_over",
    "refuse_move",
    "remove_extra",
    "remove_shared_grid_fee",
    "reopen_contract",
    "resume_mandate",
    "roll_over_due",
    "set_extras",
    "set_instalments",
    "set_login",
    "set_prices",
    "set_shared_grid_fees",
    "void_contract",
    "withdraw_consent",
]
