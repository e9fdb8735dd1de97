"""Values that samples share. A template may use what they have, so each must be real."""

from datetime import date
from decimal import Decimal
from io import BytesIO
from types import SimpleNamespace
from typing import Any

from django.conf import settings
from django.utils.functional import lazy
from django.utils.translation import get_language
from PIL import Image

from kestrel.brand.models import Brand, Logo

DAY = date(2027, 3, 1)
CUSTOMER = {"pk": "C-1042", "name": "Merel de Vries", "email": "merel@example.com"}
SUPPLIER = {
    "name": "Voorbeeld Energie B.V.",
    "email": "klantenservice@example.com",
    "phone": "088 000 00 00",
    "website": "www.example.com",
    "vat_id": "NL000099998B57",
    "chamber_of_commerce": "12345678",
    "iban": "NL91ABNA0417164300",
    "creditor_id": "NL79ZZZ999999990000",
}
ADDRESS = "Kerkstraat 12, 3511 AB Utrecht"
CONNECTION = {
    "ean": "871687120000000011",
    "address_line": ADDRESS,
    "street": "Kerkstraat",
    "number": "12",
    "postcode": "3511 AB",
    "city": "Utrecht",
    "commodity": "electricity",
    "unit": "kWh",
}
PRODUCT = {"code": "vast", "name": "Stroom Vast"}
CONTRACT = {
    "pk": "CT-2087",
    "product": PRODUCT,
    "connection": CONNECTION,
    "starts_on": date(2026, 3, 1),
    "fixed_until": DAY,
    "invoicing": "yearly",
    "instalment": Decimal("95.00"),
}
MANDATE = {"iban": "NL02ABNA0123456789", "reference": "M-1042-1"}


class Record(SimpleNamespace):
    """Stands in for a row."""

    def __str__(self) -> str:
        return str(vars(self).get("name", ""))


def as_records(value: Any) -> Any:
    if isinstance(value, dict):
        return Record(**{name: as_records(each) for name, each in value.items()})
    return [*map(as_records, value)] if isinstance(value, list) else value


def worded(english: str, dutch: str) -> Any:
    """For a sentence that a real mail gets ready-made."""
    return lazy(lambda: dutch if get_language() == "nl" else english, str)()


def link(path: str) -> Any:
    return lazy(lambda: settings.KESTREL_URL + path, str)()


PAY = {"url": link("/pay/sample/"), "provider": {"method": "iDEAL"}}


def made_up_brand() -> Brand:
    """With all that a brand can have."""
    Image.new("RGB", (200, 50), "teal").save(png := BytesIO(), "PNG")
    return Brand(
        name="Voorbeeld",
        logo=Logo(digest="made-up", png=png.getvalue()),
        logo_width=200,
        logo_height=50,
        terms_url="https://example.com/terms",
        privacy_url="https://example.com/privacy",
    )
