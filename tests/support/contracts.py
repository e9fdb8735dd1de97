"""Customers, connections, products and contracts to test with, set up through the API.

The `*_form` functions give a body and the `add_*` functions post one. Keywords are the API's own
keys and replace the defaults; `from_` stands for "from", and `...` leaves a key out.
"""

from dataclasses import dataclass

from stdnum import ean as gs1

IBAN = "NL91ABNA0417164300"

RATES = {
    "single": {"rate": "0.25"},
    "dual": {"normal": "0.30", "offPeak": "0.20"},
    "dynamic": {"markup": "0.02"},
}


WINDOWS = {
    "pricing": "windows",
    "windows": [
        {"name": "night", "from": "22:00", "to": "06:00"},
        {"name": "sun", "from": "11:00", "to": "16:00", "weekdays": [1, 2, 3, 4, 5]},
    ],
    "prices": [
        {
            "from": "2023-01-01",
            "rates": {"night": "0.08", "sun": "0.02", "other": "0.21"},
            "perDay": "0.30",
        }
    ],
}

EXTRAS = [
    {"text": "Bonus", "kind": "welcome", "value": "-50", "from": "2023-01-01"},
    {"text": "Wind", "kind": "per_unit", "value": "0.005", "from": "2023-01-01"},
    {"text": "Discount", "kind": "percent", "value": "-5", "from": "2023-01-01"},
]


def ean_of(number):
    """A different EAN for each number, with a right check digit."""
    digits = f"8716874{number:010}"
    return digits + gs1.calc_check_digit(digits)


EAN = ean_of(1)


def _form(defaults, overrides):
    merged = defaults | {key.rstrip("_"): value for key, value in overrides.items()}
    return {key: value for key, value in merged.items() if value is not ...}


def address(street="Kerkstraat", number="12"):
    return {"street": street, "number": number, "postcode": "1011 AB", "city": "Amsterdam"}


def customer_form(**overrides):
    defaults = {
        "id": "C-1",
        "name": "A. Example",
        "email": "a@example.com",
        "kind": "household",
        "iban": IBAN,
        "mandateSignedOn": "2026-01-01",
    }
    return _form(defaults, overrides)


def connection_form(**overrides):
    defaults = {
        "ean": EAN,
        "commodity": "electricity",
        "status": "connected",
        "address": address(),
        "capacity": "G4" if overrides.get("commodity") == "gas" else "3x25A",
        "gridFees": [{"from": "2023-01-01", "perDay": "1.00"}],
    }
    return _form(defaults, overrides)


def product_form(**overrides):
    """Its code is its pricing, or "gas"."""
    pricing = overrides.get("pricing", "single")
    code = "gas" if overrides.get("commodity") == "gas" else pricing
    defaults = {
        "code": code,
        "name": f"Sample {code}",
        "commodity": "electricity",
        "pricing": pricing,
        "prices": [{"from": "2023-01-01", "perDay": "0.20", **RATES.get(pricing, {})}],
    }
    return _form(defaults, overrides)


def contract_form(**overrides):
    defaults = {
        "id": "CT-1",
        "customer": "C-1",
        "ean": EAN,
        "product": "single",
        "from": "2026-01-01",
        "invoicing": "yearly",
    }
    return _form(defaults, overrides)


def add_customer(api, **overrides):
    return api.post("/customers", customer_form(**overrides), expect=201).json()


def add_connection(api, **overrides):
    return api.post("/connections", connection_form(**overrides), expect=201).json()


def add_product(api, **overrides):
    return api.post("/products", product_form(**overrides), expect=201).json()


def add_contract(api, **overrides):
    return api.post("/contracts", contract_form(**overrides), expect=201).json()


@dataclass(frozen=True)
class Household:
    customer: str
    ean: str
    product: str
    contract: str


def add_household(api, number=1, *, customer=None, connection=None, product=None, **contract):
    """Customer C-<number> with contract CT-<number> on `ean_of(number)`.

    The three dicts and the other keywords override each form. A customer or a product that exists
    is used as it is, and the product takes the connection's commodity.
    """
    customer = customer_form(
        **{"id": f"C-{number}", "email": f"c{number}@example.com"} | (customer or {})
    )
    connection = connection_form(**{"ean": ean_of(number)} | (connection or {}))
    product = product_form(**{"commodity": connection["commodity"]} | (product or {}))
    for path, form in [("/customers", customer), ("/products", product)]:
        answer = api.post(path, form)
        assert answer.status_code == 201 or answer.json()["code"] == "already_exists", answer.json()
    api.post("/connections", connection, expect=201)
    names = {"customer": customer["id"], "ean": connection["ean"], "product": product["code"]}
    signed = add_contract(api, **{"id": f"CT-{number}"} | names | contract)
    return Household(**names, contract=signed["id"])


NEW_EAN = ean_of(1000)


def add_new_address(api, **overrides):
    return add_connection(api, **{"ean": NEW_EAN, "address": address("Molenweg", "3")} | overrides)


def move_form(**overrides):
    defaults = {
        "contract": "CT-1",
        "moveOutOn": "2026-10-01",
        "newEan": NEW_EAN,
        "moveInOn": "2026-10-01",
    }
    return _form(defaults, overrides)


def announce_move(api, **overrides):
    return api.post("/moves", move_form(**overrides), expect=202).json()
