from .connections import ConnectionAdmin, SharedGridFeeAdmin
from .contracts import ContractAdmin
from .customers import CustomerAdmin
from .moves import MoveAdmin
from .products import ProductAdmin

__all__ = [
    "ConnectionAdmin",
    "ContractAdmin",
    "CustomerAdmin",
    "MoveAdmin",
    "ProductAdmin",
    "SharedGridFeeAdmin",
]
