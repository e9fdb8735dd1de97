"""An invoice as UBL 2.1 under EN 16931, from its own stored row alone.

The schema fixes the order of the elements. What has no value is left out.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from django.utils import translation
from django.utils.translation import gettext as _
from lxml import etree
from stdnum import vatin
from stdnum.exceptions import ValidationError

from apps.billing.documents.wording import InvoiceWording, Item
from apps.billing.models import Invoice, Kind, Line
from apps.billing.models.statement import Party
from apps.billing.rating.kinds import Counts, VatRule
from apps.billing.rating.lines import ZERO, net_of
from kestrel.core.periods import DAY, Period

UBL = "urn:oasis:names:specification:ubl:schema:xsd:"
CAC, CBC = f"{UBL}CommonAggregateComponents-2", f"{UBL}CommonBasicComponents-2"

# From the standard's code lists.
COMMERCIAL_INVOICE, CREDIT_NOTE = "380", "381"
SEPA_TRANSFER, SEPA_DEBIT = "58", "59"
INVOICED_OBJECT, METERING_POINT = "130", "AVE"
DUTCH_TRADE_REGISTER = "0106"
STANDARD_RATE, ZERO_RATE, EXEMPT = "S", "Z", "E"
UNITS, PIECES = {"kWh": "KWH", "m³": "MTQ"}, "C62"

HALF_A_CENT = Decimal("0.005")
TOWN = re.compile(r"(?:([1-9][0-9]{3} ?[A-Za-z]{2}) )?(.*)", re.DOTALL)
NOT_IN_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")

Node = etree._Element | None


class Tax(NamedTuple):
    category: str
    rate: Decimal


class Priced(NamedTuple):
    """`price` is that of `per` units. It may not be negative, so the quantity has the sign."""

    quantity: Decimal
    unit: str
    price: Decimal
    per: Decimal | None = None


def write_ubl(invoice: Invoice) -> bytes:
    with translation.override(invoice.language):
        root = _Document(invoice).root()
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", pretty_print=True)


class _Document:
    def __init__(self, invoice: Invoice) -> None:
        self.invoice, self.stated = invoice, invoice.statement
        self.wording = InvoiceWording(invoice)
        self.is_credit = invoice.kind == Kind.CREDIT_NOTE
        self.name = "CreditNote" if self.is_credit else "Invoice"
        # A credit note states what it gives back as positive amounts.
        self.sign = -1 if self.is_credit else 1

    def root(self) -> etree._Element:
        invoice, stated, own = self.invoice, self.stated, f"{UBL}{self.name}-2"
        root = etree.Element(f"{{{own}}}{self.name}", nsmap={None: own, "cac": CAC, "cbc": CBC})
        children = [
            _field("CustomizationID", "urn:cen.eu:en16931:2017"),
            _field("ID", invoice.number),
            _field("IssueDate", invoice.issued_on),
            None if self.is_credit else _field("DueDate", invoice.due_on),
            _field(f"{self.name}TypeCode", CREDIT_NOTE if self.is_credit else COMMERCIAL_INVOICE),
            _field("Note", self._note()),
            _field("DocumentCurrencyCode", "EUR"),
            _field("BuyerReference", stated.buyer_reference),
            _period(invoice.period),
            _named("OrderReference", stated.purchase_order),
            self._credited(),
            _named("ContractDocumentReference", invoice.contract_id),
            _group(
                "AdditionalDocumentReference",
                _field("ID", stated.ean, schemeID=METERING_POINT),
                _field("DocumentTypeCode", INVOICED_OBJECT),
            ),
            _group("AccountingSupplierParty", self._seller()),
            _group("AccountingCustomerParty", self._buyer()),
            _group(
                "Delivery",
                _group(
                    "DeliveryLocation",
                    _field("ID", stated.ean),
                    _address("Address", stated.address),
                ),
            ),
            self._payment_means(),
            self._payment_terms(),
            self._tax_total(),
            _group(
                "LegalMonetaryTotal",
                self._amount("LineExtensionAmount", invoice.net),
                self._amount("TaxExclusiveAmount", invoice.net),
                self._amount("TaxInclusiveAmount", invoice.total),
                self._amount("PayableAmount", invoice.total),
            ),
            *([self._line(item) for item in self.wording.items()] or [self._nothing()]),
        ]
        root.extend(each for each in children if each is not None)
        return root

    def _note(self) -> str:
        title = f"{self.invoice.get_kind_display()}, {self.stated.product}."
        note = " ".join([title, *self.wording.purpose(), *self.wording.notes()])
        # What stands between the first two of these is read as the note's subject code.
        return f"#AAI#{note}" if "#" in note else note

    def _credited(self) -> Node:
        if not (credited := self.invoice.credits):
            return None
        which = _field("ID", credited.number), _field("IssueDate", credited.issued_on)
        return _group("BillingReference", _group("InvoiceDocumentReference", *which))

    def _seller(self) -> Node:
        supplier = self.stated.supplier
        creditor_id = supplier.creditor_id if self._is_debited else ""
        return _group(
            "Party",
            _named("PartyIdentification", creditor_id, schemeID="SEPA"),
            _address("PostalAddress", supplier.address),
            # The rules need one of the two: a VAT id, or another registration for tax.
            _registration(vat_id, "VAT")
            if (vat_id := _vat_id(supplier))
            else _registration(supplier.vat_id, "FC"),
            _legal_entity(supplier),
            _group(
                "Contact",
                _field("Telephone", supplier.phone),
                _field("ElectronicMail", supplier.email),
            ),
        )

    def _buyer(self) -> Node:
        customer = self.stated.customer
        return _group(
            "Party",
            _named("PartyIdentification", self.invoice.customer_id),
            _address("PostalAddress", customer.address),
            _registration(_vat_id(customer), "VAT"),
            _legal_entity(customer),
        )

    @property
    def _is_debited(self) -> bool:
        return self.invoice.total > 0 and not self.invoice.is_to_be_transferred

    def _payment_means(self) -> Node:
        invoice, debit = self.invoice, self.stated.direct_debit
        if invoice.total <= 0:
            return None
        return _group(
            "PaymentMeans",
            _field("PaymentMeansCode", SEPA_DEBIT if debit else SEPA_TRANSFER),
            _field("PaymentDueDate", invoice.due_on) if self.is_credit else None,
            _field("PaymentID", invoice.number),
            _group(
                "PaymentMandate",
                _field("ID", debit.mandate),
                _named("PayerFinancialAccount", debit.iban),
            )
            if debit
            else _group(
                "PayeeFinancialAccount",
                _field("ID", self.stated.supplier.iban),
                _field("Name", self.stated.supplier.name),
                _named("FinancialInstitutionBranch", self.stated.supplier.bic),
            ),
        )

    def _payment_terms(self) -> Node:
        return _group("PaymentTerms", _field("Note", " ".join(self.wording.payment())))

    def _tax_total(self) -> Node:
        """The VAT is what was charged, so that of deducted instalments keeps its rounding."""
        charged = {each.rate: each.amount for each in self.invoice.vat_lines}
        lines: dict[Tax, list[Line]] = {}
        for line in self.invoice.lines:
            lines.setdefault(_tax_on(line), []).append(line)
        subtotals = [
            _group(
                "TaxSubtotal",
                self._amount("TaxableAmount", net_of(own)),
                self._amount("TaxAmount", charged.get(tax.rate, ZERO)),
                _category("TaxCategory", tax, reason=_("Feed-in by a household has no VAT.")),
            )
            for tax, own in (lines or {Tax(ZERO_RATE, ZERO): []}).items()
        ]
        return _group("TaxTotal", self._amount("TaxAmount", self.invoice.vat), *subtotals)

    def _line(self, item: Item) -> Node:
        line = item.line
        priced = _priced(line, self.stated.commodity)
        # The PDF's figures, where the rules leave no room for them.
        figures = ", ".join(filter(None, [item.quantity, item.price.rstrip("*")]))
        is_restated = priced.per or priced.unit == PIECES
        return _group(
            f"{self.name}Line",
            _field("ID", item.place),
            _field("Note", figures) if is_restated else None,
            self._quantity(priced),
            self._amount("LineExtensionAmount", line.amount),
            _period(item.period),
            _group(
                "Item",
                _field("Description", item.explanation),
                _field("Name", line.label),
                _named("SellersItemIdentification", line.kind),
                _category("ClassifiedTaxCategory", _tax_on(line)),
            ),
            _price(priced),
        )

    def _nothing(self) -> Node:
        """The rules ask for a line, also of a final invoice that has nothing left to charge."""
        priced, name = Priced(ZERO, PIECES, ZERO), _field("Name", _("There is nothing to pay."))
        return _group(
            f"{self.name}Line",
            _field("ID", 1),
            self._quantity(priced),
            self._amount("LineExtensionAmount", ZERO),
            _group("Item", name, _category("ClassifiedTaxCategory", Tax(ZERO_RATE, ZERO))),
            _price(priced),
        )

    def _quantity(self, priced: Priced) -> Node:
        name = "CreditedQuantity" if self.is_credit else "InvoicedQuantity"
        return _field(name, self.sign * priced.quantity, unitCode=priced.unit)

    def _amount(self, name: str, amount: Decimal) -> Node:
        return _field(name, self.sign * amount, currencyID="EUR")


def _priced(line: Line, commodity: str) -> Priced:
    """So that quantity times price gives the amount, since accounting packages work it out anew."""
    unit = "DAY" if line.type.counts is Counts.DAYS else UNITS.get(line.unit(commodity))
    quantity, price, amount = line.quantity, line.price, line.amount
    if unit and price is not None and abs(quantity * price - amount) <= HALF_A_CENT:
        return Priced(-quantity if price < 0 else quantity, unit, abs(price))
    if unit and quantity and (price is None or quantity * price * amount > 0):
        return Priced(quantity.copy_sign(amount or quantity), unit, abs(amount), abs(quantity))
    return Priced(Decimal(1).copy_sign(amount), PIECES, abs(amount))


def _price(priced: Priced) -> Node:
    return _group(
        "Price",
        _field("PriceAmount", priced.price, currencyID="EUR"),
        _field("BaseQuantity", priced.per, unitCode=priced.unit),
    )


def _tax_on(line: Line) -> Tax:
    if line.vat_rate:
        return Tax(STANDARD_RATE, line.vat_rate)
    return Tax(EXEMPT if line.type.vat is VatRule.NOT_FOR_HOUSEHOLDS else ZERO_RATE, ZERO)


def _category(name: str, tax: Tax, *, reason: str = "") -> Node:
    return _group(
        name,
        _field("ID", tax.category),
        _field("Percent", (tax.rate * 100).normalize()),
        _field("TaxExemptionReason", reason) if tax.category == EXEMPT else None,
        _named("TaxScheme", "VAT"),
    )


def _vat_id(party: Party) -> str:
    """With its country's prefix. Empty for what was typed there and is no VAT id."""
    typed = party.vat_id.strip()
    with suppress(ValidationError):
        return vatin.validate(f"NL{typed}" if typed[:1].isdigit() else typed)
    return ""


def _registration(number: str, scheme: str) -> Node:
    if not number:
        return None
    return _group("PartyTaxScheme", _field("CompanyID", number), _named("TaxScheme", scheme))


def _legal_entity(party: Party) -> Node:
    number = party.chamber_of_commerce
    scheme = {"schemeID": DUTCH_TRADE_REGISTER} if re.fullmatch("[0-9]{8}", number) else {}
    name = _field("RegistrationName", party.name)
    return _group("PartyLegalEntity", name, _field("CompanyID", number, **scheme))


def _address(name: str, envelope: Sequence[str]) -> Node:
    *street, town = envelope or [""]
    postcode, city = TOWN.findall(town)[0]
    return _group(
        name,
        _field("StreetName", "".join(street[-1:])),
        _field("AdditionalStreetName", ", ".join(street[:-1])),
        _field("CityName", city),
        _field("PostalZone", postcode),
        _group("Country", _field("IdentificationCode", "NL")),
    )


def _period(period: Period) -> Node:
    if not period.days:
        return None
    days = _field("StartDate", period.start), _field("EndDate", period.end - DAY)
    return _group("InvoicePeriod", *days)


def _named(name: str, id: str, **attributes: str) -> Node:
    return _group(name, _field("ID", id, **attributes))


def _group(name: str, *children: Node) -> Node:
    group = etree.Element(f"{{{CAC}}}{name}")
    group.extend(each for each in children if each is not None)
    return group if len(group) else None


def _field(name: str, value: object, **attributes: str) -> Node:
    # Adding zero takes the sign off a zero.
    text = f"{value + 0:f}" if isinstance(value, Decimal) else "" if value is None else str(value)
    if not text.strip():
        return None
    field = etree.Element(f"{{{CBC}}}{name}", attributes)
    field.text = NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text)
    return field
