"""What other apps may read about customers, connections, products and contracts."""

from .contracts import (
    NoSuchConnection,
    NoSuchContract,
    connection,
    connections_at,
    contract,
    contracts,
    contracts_of,
    contracts_on,
    running_after,
    standing_endings,
)
from .customers import NoSuchCustomer, consents, customer, mandates
from .tariffs import (
    DatedValue,
    NoSuchProduct,
    correction_factors,
    grid_fees,
    price_on,
    prices,
    product,
    products_on_offer,
)

__all__ = [
    "DatedValue",
    "NoSuchConnection",
    "NoSuchContract",
    "NoSuchCustomer",
    "NoSuchProduct",
    "connection",
    "connections_at",
    "consents",
    "contract",
    "contracts",
    "contracts_of",
    "contracts_on",
    "correction_factors",
    "customer",
    "grid_fees",
    "mandates",
    "price_on",
    "prices",
    "product",
    "products_on_offer",
    "running_after",
    "standing_endings",
]
