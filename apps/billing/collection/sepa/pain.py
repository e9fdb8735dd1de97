"""Orders for the bank: pain.008 collects, and pain.001 pays out. A file holds one batch."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from importlib.resources import files
from typing import Any

from lxml import etree
from sepaxml import SepaDD, SepaTransfer

from kestrel.core.refusals import Refusal

from .text import sepa_id, sepa_text


class InvalidBankFile(Refusal):
    pass


@dataclass(frozen=True, kw_only=True)
class Sender:
    name: str
    iban: str
    bic: str
    creditor_id: str


@dataclass(frozen=True, kw_only=True)
class Payment:
    end_to_end_id: str
    name: str
    iban: str
    amount: Decimal
    text: str
    mandate_id: str = ""
    mandate_signed_on: date | None = None


def direct_debits(sender: Sender, payments: Iterable[Payment], *, batch_id: str, on: date) -> bytes:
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
    return _export(document, batch_id)


def transfers(sender: Sender, payments: Iterable[Payment], *, batch_id: str, on: date) -> bytes:
    document = SepaTransfer(_config(sender), schema="pain.001.001.09", clean=False)
    for payment in payments:
        document.add_payment(_fields(payment) | {"execution_date": on})
    return _export(document, batch_id)


def _config(sender: Sender) -> dict[str, object]:
    return {
        "name": sepa_text(sender.name, longest=70),
        "IBAN": sender.iban,
        "creditor_id": sender.creditor_id,
        "currency": "EUR",
        "batch": True,
    } | ({"BIC": sender.bic} if sender.bic else {})


def _fields(payment: Payment) -> dict[str, object]:
    return {
        "endtoend_id": sepa_id(payment.end_to_end_id),
        "name": sepa_text(payment.name, longest=70),
        "IBAN": payment.iban,
        "amount": int(payment.amount * 100),
        "description": sepa_text(payment.text, longest=140),
    }


def _export(document: Any, batch_id: str) -> bytes:
    root = etree.fromstring(document.export(validate=False))
    # sepaxml makes up both ids. Banks quote one or the other in statements, so both are ours.
    for element in root.iter("{*}MsgId", "{*}PmtInfId"):
        element.text = batch_id
    # Its own check is pure Python, which takes minutes over a large file.
    schema = etree.XMLSchema(file=str(files("sepaxml") / "schemas" / f"{document.schema}.xsd"))
    if not schema.validate(root):
        raise InvalidBankFile(f"A bank would refuse the file: {schema.error_log[0].message}")
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)
