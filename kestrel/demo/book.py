"""The demo's supplier, products, customers and contracts, in the API's own forms."""

from datetime import date, datetime
from typing import Any

from django.db import transaction

from apps.billing import operations as billing
from apps.billing.fuel_mix import operations as fuel_mix
from apps.billing.fuel_mix.schemas import FuelMixForm
from apps.billing.schemas import SupplierForm
from apps.billing.sharing import operations as sharing
from apps.billing.sharing.models import SharingGroup
from apps.billing.sharing.schemas import GroupForm
from apps.contracts import operations as contracts
from apps.contracts.schemas import (
    ConnectionForm,
    ContractIn,
    CustomerIn,
    ProductChange,
    ProductForm,
)
from kestrel.core.periods import add_months
from kestrel.demo.brand import set_up_brand
from kestrel.demo.households import HOUSEHOLDS, MOVES, STAYS, TURNS_MONTHLY, Household, Meter

IBAN = "NL13TEST0123456789"

FEED_IN = {"feedIn": "0.07", "feedInCost": "0.045"}
PRODUCTS: dict[str, tuple[str, dict[str, Any]]] = {
    "single": ("One rate", {"rate": "0.129", **FEED_IN}),
    "dual": ("Day and night", {"normal": "0.138", "offPeak": "0.116", **FEED_IN}),
    "dynamic": ("Dynamic", {"markup": "0.018"}),
    "windows": (
        "Car and sun",
        {"rates": {"Night": "0.08", "Free hours": "0", "other": "0.165"}, "feedIn": "0.03"},
    ),
    "gas": ("Gas", {"rate": "0.52"}),
    "dynamic-gas": ("Dynamic gas", {"markup": "0.07"}),
}
WINDOWS = [
    {"name": "Night", "from": "23:00", "to": "06:00"},
    {
        "name": "Free hours",
        "from": "12:00",
        "to": "16:00",
        "weekdays": [6, 7],
        "months": [5, 6, 7, 8],
    },
]
# Of the product with windows, and then of each contract on it.
PRODUCT_EXTRAS = [
    {"text": "Welcome bonus", "kind": "welcome", "value": "-50"},
    {"text": "Dutch wind", "kind": "per_unit", "value": "0.005"},
]
CONTRACT_EXTRAS = [
    {"text": "Member discount", "kind": "percent", "value": "-5"},
    {"text": "Charger rental", "kind": "per_day", "value": "0.15"},
]
FIXED_FOR_A_YEAR = ["dual", "gas"]
TERMS: dict[str, Any] = {
    "terms": "Dit product is verzonnen. Hier staan de voorwaarden van de leverancier.",
    "terms_en": "This product is made up. The supplier's own terms go here.",
}


def _address(street: str, number: int) -> dict[str, str]:
    return {"street": street, "number": str(number), "postcode": "1011 AB", "city": "Amsterdam"}


@transaction.atomic
def open_book(*, starts_on: date, now: datetime) -> None:
    supplier = {
        "name": "Demo Energy",
        "email": "service@example.com",
        "phone": "+31 20 000 0000",
        "address": _address("Demolaan", 1),
        "vatId": "NL000000000B01",
        "chamberOfCommerce": "00000001",
        "iban": IBAN,
        "bic": "TESTNL2A",
        "creditorId": "NL70ZZZ000000010000",
    }
    billing.set_supplier(SupplierForm.model_validate(supplier))
    set_up_brand(str(supplier["name"]))
    contracts.add_products([_product(code, starts_on) for code in PRODUCTS])
    fuel_mix.set_mixes(_fuel_mixes(starts_on.year), today=add_months(starts_on, 12))
    for code in FIXED_FOR_A_YEAR:
        contracts.change_product(code, ProductChange(term_months=12, **TERMS))
    contracts.add_customers([_customer(home, starts_on) for home in HOUSEHOLDS], now=now)
    meters = [(home, meter) for home in HOUSEHOLDS for meter in home.meters]
    contracts.add_connections(
        [
            *(_connection(meter, _home_address(home), starts_on) for home, meter in meters),
            _connection(MOVES.next_meter, _address("Havenkade", 8), starts_on),
            _connection(STAYS.next_meter, _address("Molenweg", 3), starts_on, "not_connected"),
        ]
    )
    contracts.add_contracts([_contract(home, meter, starts_on) for home, meter in meters], now=now)


def open_sharing_group(*, starts_on: date, today: date) -> None:
    """Its businesses share from the start, and its households once their net metering has ended."""
    members = [
        {"ean": home.electricity.ean, "share": home.share} for home in HOUSEHOLDS if home.share
    ]
    group = {"id": "G-1", "name": "School roof", "price": "0.09", "from": starts_on}
    if not SharingGroup.objects.filter(pk=group["id"]).exists():
        sharing.add_groups([GroupForm.model_validate(group | {"members": members})], today=today)


def _home_address(home: Household) -> dict[str, str]:
    return _address("Kerkstraat", 2 + 2 * home.number)


def _product(code: str, starts_on: date) -> ProductForm:
    name, rates = PRODUCTS[code]
    kind: dict[str, Any] = {"commodity": "electricity", "pricing": code}
    if code.endswith("gas"):
        kind = {"commodity": "gas", "pricing": "dynamic" if "markup" in rates else "single"}
    if code == "windows":
        kind |= {"windows": WINDOWS, "extras": [x | {"from": starts_on} for x in PRODUCT_EXTRAS]}
    prices = [{"from": starts_on, "perDay": "0.23", **rates}]
    return ProductForm.model_validate({"code": code, "name": name, "prices": prices, **kind})


def _fuel_mixes(first_year: int) -> list[FuelMixForm]:
    own = {"wind": 52, "solar": 23, "hydro": 5, "gas": 20, "co2": 78, "radioactiveWaste": 0}
    green = {"wind": 70, "solar": 30, "co2": 0, "radioactiveWaste": 0}
    mixes = {None: own, "single": own, "dual": green, "dynamic": green, "windows": green}
    return [
        FuelMixForm.model_validate({"year": year, "product": product, **mix})
        for year in (first_year, first_year + 1)
        for product, mix in mixes.items()
    ]


def _customer(home: Household, starts_on: date) -> CustomerIn:
    return CustomerIn.model_validate(
        {
            "id": home.customer,
            "name": f"Demo {home.bird}",
            "email": home.email,
            "phone": f"020-{home.number:07}",
            "chamberOfCommerce": f"{home.number:08}" if home.is_business else None,
            "language": home.language,
            "kind": "business" if home.is_business else "household",
            "iban": home.iban,
            "mandateSignedOn": starts_on,
            "buyerReference": "Facilities" if home.is_business else None,
            "purchaseOrder": f"PO-{home.customer}" if home.is_business else None,
        }
    )


def _connection(
    meter: Meter, address: dict[str, str], starts_on: date, status: str = "connected"
) -> ConnectionForm:
    return ConnectionForm.model_validate(
        {
            "ean": meter.ean,
            "commodity": meter.commodity,
            "status": status,
            "address": address,
            "capacity": "G4" if meter.gas else "3x125A" if meter.is_large else "3x25A",
            "gridOperator": "Demo Grid",
            "gridFees": [{"from": starts_on, "perDay": "0.57" if meter.gas else "1.08"}],
            "expectedYearlyUse": meter.yearly_use,
        }
    )


def _contract(home: Household, meter: Meter, starts_on: date) -> ContractIn:
    product = home.gas_product if meter.gas else home.product
    terms: dict[str, Any] = {"invoicing": "monthly"}
    if not product.startswith("dynamic") and not home.is_business:
        terms = {"instalment": _instalment(meter), "fixedUntil": add_months(starts_on, 36)}
    if home is TURNS_MONTHLY:
        terms |= {"invoicing": "monthly", "invoicingFrom": add_months(starts_on, 9)}
    if product == "windows":
        terms["extras"] = [extra | {"from": starts_on} for extra in CONTRACT_EXTRAS]
    names = {"id": meter.contract, "customer": home.customer, "ean": meter.ean, "product": product}
    return ContractIn.model_validate({**names, "from": starts_on, **terms})


def _instalment(meter: Meter) -> int:
    """A rough guess, as at a real sign-up, so that the yearly bill has something to settle."""
    if meter.gas:
        return 25 + meter.yearly_use // 9
    return max(20, (meter.yearly_use + 2000 * meter.car - meter.peak_watts * 3 // 4) // 45)
