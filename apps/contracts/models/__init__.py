"""Read these and point foreign keys at them; change them only through `operations`."""

from .addresses import Addressed
from .connections import Commodity, Connection, CorrectionFactor, GridFee, SharedGridFee
from .contracts import Contract, Ending
from .customers import WITHOUT_POST_EMAIL, Consent, Customer, Mandate
from .extras import EXTRA_KINDS, EXTRA_ROLES, Extra, ExtraRules
from .moves import Move, MoveLeg
from .pricings import (
    CHARGE_AMOUNTS,
    NAMED,
    OTHER,
    PRICINGS,
    PricingRules,
    pricings_that_need_intervals,
)
from .products import Price, Product, Window
from .searching import CONNECTION_WORDS, CUSTOMER_WORDS, FOLDING, words_of

__all__ = [
    "CHARGE_AMOUNTS",
    "CONNECTION_WORDS",
    "CUSTOMER_WORDS",
    "EXTRA_KINDS",
    "EXTRA_ROLES",
    "FOLDING",
    "NAMED",
    "OTHER",
    "PRICINGS",
    "WITHOUT_POST_EMAIL",
    "Addressed",
    "Commodity",
    "Connection",
    "Consent",
    "Contract",
    "CorrectionFactor",
    "Customer",
    "Ending",
    "Extra",
    "ExtraRules",
    "GridFee",
    "Mandate",
    "Move",
    "MoveLeg",
    "Price",
    "PricingRules",
    "Product",
    "SharedGridFee",
    "Window",
    "pricings_that_need_intervals",
    "words_of",
]
