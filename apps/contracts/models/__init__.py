"""Read these and point foreign keys at them; change them only through `operations`."""

from .addresses import Addressed
from .connections import Commodity, Connection, CorrectionFactor, GridFee, SharedGridFee
from .contracts import Contract, Ending
from .customers import Consent, Customer, Mandate
from .moves import Move, MoveLeg
from .pricings import PRICINGS, PricingRules
from .products import Price, Product
from .searching import CONNECTION_WORDS, CUSTOMER_WORDS, FOLDING, words_of

__all__ = [
    "CONNECTION_WORDS",
    "CUSTOMER_WORDS",
    "FOLDING",
    "PRICINGS",
    "Addressed",
    "Commodity",
    "Connection",
    "Consent",
    "Contract",
    "CorrectionFactor",
    "Customer",
    "Ending",
    "GridFee",
    "Mandate",
    "Move",
    "MoveLeg",
    "Price",
    "PricingRules",
    "Product",
    "SharedGridFee",
    "words_of",
]
