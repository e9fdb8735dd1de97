"""The API's forms, which the operations take too."""

from .connections import (
    ConnectionChange,
    ConnectionDetails,
    ConnectionForm,
    CorrectionFactorForm,
    GridFeeForm,
    SharedGridFeesForm,
)
from .contracts import ContractChange, ContractIn, ContractOut, EndingOut
from .customers import BankAccountIn, CustomerChange, CustomerIn, CustomerOut
from .fields import Address
from .products import NewPrice, PriceForm, ProductChange, ProductDetails, ProductForm

__all__ = [
    "Address",
    "BankAccountIn",
    "ConnectionChange",
    "ConnectionDetails",
    "ConnectionForm",
    "ContractChange",
    "ContractIn",
    "ContractOut",
    "CorrectionFactorForm",
    "CustomerChange",
    "CustomerIn",
    "CustomerOut",
    "EndingOut",
    "GridFeeForm",
    "NewPrice",
    "PriceForm",
    "ProductChange",
    "ProductDetails",
    "ProductForm",
    "SharedGridFeesForm",
]
