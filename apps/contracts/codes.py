"""Codes as people type them, in the one spelling that is stored. A bad one is a ValueError."""

import re
import secrets

from schwifty import IBAN
from stdnum import bic, iban
from stdnum.eu import at_02
from stdnum.exceptions import ValidationError

# Without the characters that are mistaken for each other over the phone.
ALPHABET = "23456789ABCDEFGHJKMNPQRSTVWXYZ"

SEPA_COUNTRIES = (
    "AD AL AT BE BG CH CY CZ DE DK EE ES FI FR GB GI GR HR HU IE IS "
    "IT LI LT LU LV MC MD ME MK MT NL NO PL PT RO RS SE SI SK SM VA"
)
OUTSIDE_THE_EEA = "AD AL CH GB GI MC MD ME MK RS SM VA"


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


def is_outside_the_eea(account: str) -> bool:
    """A debit of such an account needs its bank's BIC and its holder's address."""
    return account[:2] in OUTSIDE_THE_EEA.split()


def listed_bic(account: str) -> str:
    """Empty when its bank is not in the national lists that schwifty ships."""
    return str(IBAN(account, allow_invalid=True).bic or "")


def clean_bic(text: str) -> str:
    if text and not bic.is_valid(text):
        raise ValueError(f"{text!r} is not a BIC")
    return bic.compact(text)


def clean_creditor_id(text: str) -> str:
    if text and not at_02.is_valid(text):
        raise ValueError(f"{text!r} is not a SEPA creditor id; check it for a typing error")
    return at_02.compact(text)


def clean_mandate_reference(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9+?/:().,' -]{1,35}", text) or "//" in f"/{text.strip()}/":
        raise ValueError(
            f"A bank cannot take {text[:40]!r} as a mandate's reference. It has up to 35 letters,"
            " digits, spaces or +?/:().,'- and no slash at the start, at the end or after another"
        )
    return text.strip()


def clean_capacity(text: str) -> str:
    compact = text.replace(" ", "").upper()
    if fuses := re.fullmatch(r"([123])[X*×]([1-9][0-9]{0,3})A?", compact):  # noqa: RUF001
        return f"{fuses[1]}x{fuses[2]}A"
    if power := re.fullmatch(r"([1-9][0-9]{0,5})KVA", compact):
        return f"{power[1]}kVA"
    if re.fullmatch(r"G[0-9]{1,4}(\.[0-9])?", compact):
        return compact
    raise ValueError(f"{text[:40]!r} is not a capacity such as 3x25A, 160kVA or G4")


def clean_phone(text: str) -> str:
    """As dialled from abroad. One without a country is Dutch, with or without its first zero."""
    number = re.sub(r"^00", "+", re.sub(r"\(0\)|[\s().-]", "", text))
    if dutch := re.fullmatch(r"(?:\+310?|31|0?)([1-9][0-9]{8})", number):
        return f"+31{dutch[1]}"
    if not text.strip() or re.fullmatch(
        r"\+(?!31)[1-9][0-9]{6,14}|0(800|90[069])[0-9]{4,7}", number
    ):
        return number
    raise ValueError(f"{text[:40]!r} is not a phone number, such as 06-12345678 or +32 2 123 45 67")


def clean_chamber_of_commerce(text: str) -> str:
    digits = re.sub(r"[\s.]", "", text)
    if text and not re.fullmatch(r"[0-9]{8}", digits):
        raise ValueError(f"A chamber of commerce number has 8 digits; {text[:40]!r} does not")
    return digits
