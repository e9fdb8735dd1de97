"""What is printed on an invoice, as plain text in the active language, for `invoice.typ`."""

from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from apps.billing.collection.sepa.transfer_code import transfer_code
from apps.billing.documents.wording import InvoiceWording, Item, Total
from apps.billing.models import Invoice, Statement
from kestrel.core import notation
from kestrel.core.notation import day, euros, first_to_last

Row = tuple[str, str]


def document(invoice: Invoice) -> dict[str, Any]:
    wording, stated = InvoiceWording(invoice), invoice.statement
    supplier, customer = stated.supplier, stated.customer
    contact = [each for each in (supplier.email, supplier.phone, supplier.website) if each]
    commodity = _("gas") if stated.commodity == "gas" else _("electricity")
    totals = [*wording.totals(), Total(_("Total"), invoice.net, invoice.vat)]
    summary = [(str(group.label), x) for group, x in invoice.costs.items()] + wording.to_total()
    return {
        "language": invoice.language,
        "words": _words(),
        "title": str(invoice.get_kind_display()),
        "number": invoice.number,
        "supplier": [supplier.name, ", ".join(supplier.address), *contact],
        "small_print": [
            supplier.name,
            _("Chamber of commerce") + f" {supplier.chamber_of_commerce}",
            _("VAT id") + f" {supplier.vat_id}",
            f"IBAN {notation.iban(supplier.iban)}",
        ],
        "customer": [customer.name, *customer.address],
        "references": _known(
            (_("Invoice number"), invoice.number),
            (_("Date"), day(invoice.issued_on)),
            (_("Customer number"), invoice.customer_id),
            (_("Contract"), invoice.contract_id),
            (_("VAT id"), customer.vat_id),
            (_("Your reference"), stated.buyer_reference),
            (_("Purchase order"), stated.purchase_order),
        ),
        "supply": _known(
            (_("Period"), first_to_last(invoice.period)),
            (_("Supply address"), ", ".join(stated.address)),
            ("EAN", f"{stated.ean} ({commodity})"),
            (_("Product"), stated.product),
            (_("Fixed term ends"), day(stated.fixed_until) if stated.fixed_until else ""),
            (_("Grid operator"), stated.grid_operator),
        ),
        "due": (_("To receive") if invoice.total < 0 else _("To pay"), euros(abs(invoice.total))),
        "sentences": list(wording.sentences()),
        "code": transfer_code(supplier, invoice.total, invoice.number).svg
        if invoice.is_to_be_transferred and not invoice.credits
        else None,
        "summary": [(label, euros(x)) for label, x in summary if invoice.is_yearly],
        "volumes": list(wording.volumes()),
        "notes": list(wording.notes()),
        "registers": _registers(stated),
        "chart": _chart(stated, wording.unit),
        "groups": [
            {"title": title, "amount": euros(amount), "lines": [*map(_line, items)]}
            for title, amount, items in wording.sections()
        ],
        "fuel_mix": wording.fuel_mix(),
        "footnote": wording.footnote(),
        "totals": [(x.label, euros(x.net), euros(x.vat), euros(x.gross)) for x in totals],
        "complaints": _(
            "Contact us at %(contact)s. If we cannot settle it together, you can go to De"
            " Geschillencommissie Energie (degeschillencommissie.nl). ACM ConsuWijzer"
            " (consuwijzer.nl) explains your rights."
        )
        % {"contact": ", ".join(contact)},
    }


def _words() -> dict[str, str]:
    return {
        "summary": _("Summary"),
        "scan": _("Scan to pay"),
        "usage": _("Usage"),
        "imported": _("Taken from the grid"),
        "exported": _("Fed into the grid"),
        "registers": _("Meter readings"),
        "fuel_mix": _("Where your electricity came from"),
        "specification": _("Specification"),
        "period": _("Period"),
        "quantity": _("Quantity"),
        "price": pgettext("on an invoice", "Price"),
        "vat": _("VAT"),
        "amount": _("Amount"),
        "net": _("Without VAT"),
        "gross": _("With VAT"),
        "without_vat": _("The prices and amounts above are without VAT."),
        "complaints_title": _("Questions or a complaint?"),
        "switching_title": _("Switching supplier"),
        "switching": _(
            "You are free to switch: your new supplier arranges it, and your supply goes on."
            " Within a fixed term an exit fee may apply. ACM ConsuWijzer explains how to compare"
            " offers."
        ),
    }


def _known(*rows: Row) -> list[Row]:
    return [(label, value) for label, value in rows if value]


def _registers(stated: Statement) -> list[list[str]]:
    """A header and a row per reading. The two rates are left out where no meter has them."""
    readings = [*stated.opening, *stated.closing]
    rates = [_("normal"), _("off-peak")] if any(x.normal is not None for x in readings) else []
    reading = pgettext("on an invoice", "Reading")
    rows = [["", _("Meter"), _("Date"), *rates, reading]] if readings else []
    for each in sorted(readings, key=lambda each: each.direction != "import"):
        label = _("Taken from the grid") if each.direction == "import" else _("Fed into the grid")
        values = [each.normal, each.off_peak, each.total] if rates else [each.total]
        figures = ["" if value is None else notation.number(value, 3) for value in values]
        rows.append([label, each.meter, notation.short_moment(each.read_at), *figures])
    return rows


def _chart(stated: Statement, unit: str) -> dict[str, Any]:
    by_month = stated.chart_by == "month"
    title = _("%(unit)s per month") if by_month else _("%(unit)s per day")
    bars = [
        (day(x.starts_on, "M" if by_month else "j"), x.imported, x.exported) for x in stated.chart
    ]
    return {"title": title % {"unit": unit}, "bars": bars}


def _line(item: Item) -> list[str]:
    line, days = item.line, first_to_last(item.period, short=True)
    if item.period.days == 1:
        days = notation.short_day(item.period.start)
    vat = notation.percent(line.vat_rate)
    return [line.label, days, item.quantity, item.price, vat, euros(line.amount)]
