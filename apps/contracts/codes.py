"""Codes as people type them, in the one spelling that is stored. A bad one is a ValueError."""

import re
import secrets

from stdnum import iban
from stdnum.exceptions import ValidationError

# Without the characters that are mistaken for each other over the phone.
ALPHABET = "23456789ABCDEFGHJKMNPQRSTVWXYZ"

SEPA_COUNTRIES = (
    "AD AL AT BE BG CH CY CZ DE DK EE ES FI FR GB GI GR HR HU IE IS "
    "IT LI LT LU LV MC MD ME MK MT NL NO PL PT RO RS SE SI SK SM VA"
)


def new_code(prefix: str) -> str:
    return f"{prefix}-{''.join(secrets.choice(ALPHABET) for _ in range(10))}"


def clean_ean(text: str) -> str:
    """The check digit is not checked: a grid operator's code holds, also when it is wrong."""
    digits = text.replace(" ", "")
    if not re.fullmatch(r"[0-9]{18}", digits):
        raise ValueError(f"An EAN has 18 digits; {text[:40]!r} does not")
    return digits


def clean_iban(text: str) -> str:
    try:
        number = iban.validate(text)
    except ValidationError:
        raise ValueError(f"{text[:40]!r} is not a valid IBAN") from None
    if number[:2] not in SEPA_COUNTRIES.split():
        raise ValueError(f"{number} is outside SEPA, so Kestrel can neither debit nor refund it")
    return number


def clean_capacity(text: str) -> str:
    compact = text.replace(" ", "").upper()
    if fuses := re.fullmatch(r"([123])[X*×]([1-9][0-9]{0,3})A?", compact):  # noqa: RUF001
        return f"{fuses[1]}x{fuses[2]}A"
    if power := re.fullmatch(r"([1-9][0-9]{0,5})KVA", compact):
        return f"{power[1]}kVA"
    if re.fullmatch(r"G[0-9]{1,4}(\.[0-9])?", compact):
        return compact
    raise ValueError(f"{text[:40]!r} is not a capacity such as 3x25A, 160kVA or G4")
