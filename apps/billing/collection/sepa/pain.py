"""Orders for the bank: pain.008 collects, and pain.001 pays out. A file holds one batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from importlib.resources import files

from lxml import etree
from schwifty import IBAN
from sepaxml import SepaDD, SepaTransfer

from kestrel.core.refusals import Refusal
from kestrel.core.xml import Element

from .text import sepa_id, sepa_text


class InvalidBankFile(Refusal):
    pass


@dataclass(frozen=True, kw_only=True)
class Address:
    street: str
    number: str
    postcode: str
    city: str
    country: str


@dataclass(frozen=True, kw_only=True)
class Sender:
    name: str
    iban: str
    bic: str
    creditor_id: str


@dataclass(frozen=True, kw_only=True)
class Amendment:
    """What a mandate had before. A field is empty when it did not change."""

    reference: str = ""
    creditor_id: str = ""
    creditor_name: str = ""
    iban: str = ""


@dataclass(frozen=True, kw_only=True)
class Payment:
    end_to_end_id: str
    name: str
    iban: str
    amount: Decimal
    text: str
    mandate_id: str = ""
    mandate_signed_on: date | None = None
    amendment: Amendment | None = None
    bic: str = ""
    address: Address | None = None


def direct_debits(sender: Sender, payments: Sequence[Payment], *, batch_id: str, on: date) -> bytes:
    document = SepaDD(_config(sender), schema="pain.008.001.08", clean=False)
    for payment in payments:
        document.add_payment(
            _fields(payment)
            | {
                "type": "RCUR",  # The scheme no longer asks that a mandate's first use is marked.
                "collection_date": on,
                "mandate_id": sepa_id(payment.mandate_id),
                "mandate_date": payment.mandate_signed_on,
            }
        )
    root = etree.fromstring(document.export(validate=False))
    by_id = {sepa_id(payment.end_to_end_id): payment for payment in payments}
    for debit in root.iterfind(".//{*}DrctDbtTxInf"):
        payment = by_id[debit.findtext("{*}PmtId/{*}EndToEndId", "")]
        if payment.amendment:
            _amend(debit.findall(".//{*}MndtRltdInf")[0], payment.amendment, payment.iban)
    return _checked(root, document.schema, batch_id)


def transfers(sender: Sender, payments: Sequence[Payment], *, batch_id: str, on: date) -> bytes:
    document = SepaTransfer(_config(sender), schema="pain.001.001.09", clean=False)
    for payment in payments:
        document.add_payment(_fields(payment) | {"execution_date": on})
    root = etree.fromstring(document.export(validate=False))
    if not sender.bic:
        _add(root.findall(".//{*}DbtrAgt/{*}FinInstnId")[0], "Othr/Id", "NOTPROVIDED")
    return _checked(root, document.schema, batch_id)


def _config(sender: Sender) -> dict[str, object]:
    return {
        "name": sepa_text(sender.name, longest=70),
        "IBAN": sender.iban,
        "creditor_id": sender.creditor_id,
        "currency": "EUR",
        "batch": True,
    } | ({"BIC": sender.bic} if sender.bic else {})


def _fields(payment: Payment) -> dict[str, object]:
    fields: dict[str, object] = {
        "endtoend_id": sepa_id(payment.end_to_end_id),
        "name": sepa_text(payment.name, longest=70),
        "IBAN": payment.iban,
        "amount": int(payment.amount * 100),
        "description": sepa_text(payment.text, longest=140),
    }
    if payment.bic:
        fields["BIC"] = payment.bic
    if address := payment.address:
        parts = [
            ("street_name", address.street, 70),
            ("building_number", address.number, 16),
            ("postcode", address.postcode, 16),
            ("town", address.city, 35),
            ("country", address.country, 2),
        ]
        fields["address"] = {
            key: sepa_text(text, longest=most) for key, text, most in parts if text
        }
    return fields


def _amend(mandate: Element, before: Amendment, iban: str) -> None:
    """sepaxml has no amendments."""
    _add(mandate, "AmdmntInd", "true")
    details = _add(mandate, "AmdmntInfDtls")
    if before.reference:
        _add(details, "OrgnlMndtId", sepa_id(before.reference))
    if before.creditor_name or before.creditor_id:
        creditor = _add(details, "OrgnlCdtrSchmeId")
        if before.creditor_name:
            _add(creditor, "Nm", sepa_text(before.creditor_name, longest=70))
        if before.creditor_id:
            other = _add(creditor, "Id/PrvtId/Othr")
            _add(other, "Id", before.creditor_id)
            _add(other, "SchmeNm/Prtry", "SEPA")
    # "Same mandate, new debtor account" is right for any change. The IBAN only within one bank.
    if before.iban and _bank_of(before.iban) == _bank_of(iban):
        _add(details, "OrgnlDbtrAcct/Id/IBAN", before.iban)
    elif before.iban:
        _add(details, "OrgnlDbtrAcct/Id/Othr/Id", "SMNDA")


def _bank_of(account: str) -> tuple[str, str]:
    return account[:2], IBAN(account, allow_invalid=True).bank_code


def _add(element: Element, path: str, text: str | None = None) -> Element:
    for tag in path.split("/"):
        element = etree.SubElement(element, etree.QName(etree.QName(element).namespace, tag))
    element.text = text
    return element


def _checked(root: Element, version: str, batch_id: str) -> bytes:
    # sepaxml makes up both ids. Banks quote one or the other in statements, so both are ours.
    for element in root.iter("{*}MsgId", "{*}PmtInfId"):
        element.text = batch_id
    # Its own check is pure Python, which takes minutes over a large file.
    schema = etree.XMLSchema(file=str(files("sepaxml") / "schemas" / f"{version}.xsd"))
    if not schema.validate(root):
        raise InvalidBankFile(f"A bank would refuse the file: {schema.error_log[0].message}")
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)
