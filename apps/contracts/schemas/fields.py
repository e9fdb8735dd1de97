"""The field types that the forms share."""

from collections.abc import Callable, Collection, Sequence
from datetime import time
from decimal import Decimal
from typing import Annotated, Any, TypeVar

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, TypeAdapter

from apps.contracts import codes
from kestrel.core.schema import Day, Schema


def _plain_id(text: str) -> str:
    if not text[0].isalnum() or not all(each.isalnum() or each in "-_.:@+ " for each in text):
        raise ValueError("Start with a letter or a digit; after that -_.:@+ are allowed too")
    return text


def _one_line(text: str) -> str:
    if any(each < " " for each in text):
        raise ValueError("Line breaks and control characters are not allowed")
    return text


def _email(text: str) -> str:
    try:
        if text:
            validate_email(text)
    except ValidationError:
        raise ValueError(f"{text!r} is not a mail address") from None
    return text


def _evening_quarter(start: time) -> time:
    if start.hour < 12 or start.minute % 15 or start.second or start.microsecond or start.tzinfo:
        raise ValueError("Off-peak starts on a quarter of an hour after noon, such as 23:00")
    return start


def _trimmed(rate: Decimal) -> Decimal:
    """Without the zeros that the database pads it with, but with at least the cents."""
    in_cents = rate.quantize(Decimal("0.01"))
    return in_cents if in_cents == rate else rate.normalize()


def _in_cents(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"))


def one_of(declared: Collection[str]) -> AfterValidator:
    """The names are read when they are needed, since a higher app declares them."""

    def check(name: str) -> str:
        if name not in declared:
            raise ValueError(f"Input should be one of {', '.join(declared)}")
        return name

    return AfterValidator(check)


def listed_in(declared: Collection[str]) -> Any:
    return Field(json_schema_extra=lambda schema: schema.update(enum=list(declared)))


OneLine = AfterValidator(_one_line)

Id = Annotated[str, Field(min_length=1, max_length=64), AfterValidator(_plain_id)]
Name = Annotated[str, Field(min_length=1, max_length=200), OneLine]
Reason = Annotated[str, Field(max_length=500)]
Email = Annotated[str, Field(max_length=254), AfterValidator(_email)]
Ean = Annotated[str, AfterValidator(codes.clean_ean)]
Iban = Annotated[str, AfterValidator(codes.clean_iban)]
Phone = Annotated[str, Field(max_length=40), AfterValidator(codes.clean_phone)]
ChamberOfCommerce = Annotated[
    str, Field(max_length=20), AfterValidator(codes.clean_chamber_of_commerce)
]
Bic = Annotated[str, Field(max_length=20), AfterValidator(codes.clean_bic)]
CreditorId = Annotated[str, Field(max_length=35), AfterValidator(codes.clean_creditor_id)]
MandateReference = Annotated[str, AfterValidator(codes.clean_mandate_reference)]
Capacity = Annotated[str, AfterValidator(codes.clean_capacity)]
GridOperator = Annotated[str, Field(min_length=1, max_length=100), OneLine]
YearlyVolume = Annotated[int, Field(ge=0, le=10**9)]
SignedRate = Annotated[
    Decimal, Field(gt=-(10**6), lt=10**6, decimal_places=6), AfterValidator(_trimmed)
]
Rate = Annotated[Decimal, Field(ge=0, lt=10**6, decimal_places=6), AfterValidator(_trimmed)]
Factor = Annotated[Decimal, Field(gt=0, lt=100, decimal_places=6), AfterValidator(_trimmed)]
Amount = Annotated[Decimal, Field(ge=0, lt=10**8, decimal_places=2), AfterValidator(_in_cents)]
OffPeakFrom = Annotated[
    time,
    BeforeValidator(lambda start: time(23) if start is None else start),
    AfterValidator(_evening_quarter),
    PlainSerializer(lambda start: f"{start:%H:%M}", return_type=str),
]


def checked(kind: Any) -> Callable[[str], str]:
    """One of the text types above as a function, for a page's form. It raises a ValueError."""
    return TypeAdapter[str](kind).validate_python


class Address(Schema):
    street: Name
    number: Annotated[str, Field(max_length=20, coerce_numbers_to_str=True), OneLine]
    postcode: Annotated[str, Field(max_length=20), OneLine]
    city: Name


class Dated(Schema):
    """Holds from its day until the next one's."""

    starts_on: Day = Field(alias="from")


Row = TypeVar("Row", bound=Dated)


def _by_date(rows: Sequence[Row]) -> list[Row]:
    if len({row.starts_on for row in rows}) < len(rows):
        raise ValueError("Two of these start on the same day")
    return sorted(rows, key=lambda row: row.starts_on)


Timeline = Annotated[list[Row], Field(max_length=1000), AfterValidator(_by_date)]
