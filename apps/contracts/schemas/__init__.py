"""The API's forms, which the operations take too."""

from apps.contracts.codes import clean_phone, new_code

from .connections import (
    ConnectionChange,
    ConnectionDetails,
    ConnectionForm,
    CorrectionFactorForm,
    GridFeeForm,
    SharedGridFeesForm,
)
from .contracts import (
    ContractChange,
    ContractIn,
    ContractOut,
    EndingOut,
    NextProductIn,
    NoticeIn,
    ReopeningIn,
    VoidingIn,
)
from .customers import (
    AdministratorForm,
    AppointmentIn,
    BankAccountIn,
    CustomerChange,
    CustomerIn,
    CustomerOut,
    MandateChange,
)
from .extras import ExtraChange, ExtraForm, ExtraList, ExtraOut
from .fields import Address, Dated, Email, Iban, Name, OneLine, Rate, Reason, Timeline
from .moves import LegIn, LegOut, MoveCancellation, MoveChange, MoveIn, MoveOut, StepOut
from .products import PriceForm, PriceList, ProductChange, ProductDetails, ProductForm
from .windows import WindowForm

__all__ = [
    "Address",
    "AdministratorForm",
    "AppointmentIn",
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
    "Dated",
    "Email",
    "EndingOut",
    "ExtraChange",
    "ExtraForm",
    "ExtraList",
    "ExtraOut",
    "GridFeeForm",
    "Iban",
    "LegIn",
    "LegOut",
    "MandateChange",
    "MoveCancellation",
    "MoveChange",
    "MoveIn",
    "MoveOut",
    "Name",
    "NextProductIn",
    "NoticeIn",
    "OneLine",
    "PriceForm",
    "PriceList",
    "ProductChange",
    "ProductDetails",
    "ProductForm",
    "Rate",
    "Reason",
    "ReopeningIn",
    "SharedGridFeesForm",
    "StepOut",
    "Timeline",
    "VoidingIn",
    "WindowForm",
    "clean_phone",
    "new_code",
]
