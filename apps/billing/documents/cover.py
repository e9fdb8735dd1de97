"""The sheet in front of a customer's invoices of one day. It is no invoice itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from apps.billing.collection.sepa.text import listed
from apps.billing.collection.sepa.transfer_code import transfer_code
from apps.billing.documents.wording import how_it_is_paid
from apps.billing.models import Invoice
from kestrel.core.notation import day, euros, first_to_last

# Of the invoice numbers that a transfer states, which someone may have to type. Its money pays
# those first, and then the customer's other debts.
LONGEST_TEXT = 40


@dataclass(frozen=True)
class Cover:
    """In the active language."""

    invoices: Sequence[Invoice]

    @property
    def total(self) -> Decimal:
        return sum((each.total for each in self.invoices), Decimal(0))

    @property
    def leading(self) -> Invoice:
        """The one whose date and account hold for the total: the first due of those to pay."""
        return min(
            self.invoices, key=lambda x: ((x.total > 0) != (self.total > 0), x.due_on, -x.pk)
        )

    @property
    def text(self) -> str:
        debts = [each.number for each in self.invoices if each.total > 0]
        return listed(debts or [self.leading.number], longest=LONGEST_TEXT)

    @property
    def payment(self) -> str:
        return how_it_is_paid(self.leading, total=self.total, stating=self.text)

    @property
    def is_to_be_transferred(self) -> bool:
        return self.total > 0 and self.leading.is_to_be_transferred

    def document(self) -> dict[str, Any]:
        invoice, total = self.leading, self.total
        supplier, customer = invoice.statement.supplier, self.invoices[0].statement.customer
        return {
            "language": invoice.language,
            "title": _("Your invoices of %(day)s") % {"day": day(invoice.issued_on)},
            "sender": [supplier.name, *supplier.address, supplier.email],
            "addressee": [customer.name, *customer.address],
            "customer": _("Customer number") + f" {invoice.customer_id}",
            "due": (_("To receive") if total < 0 else _("To pay"), euros(abs(total))),
            "payment": self.payment,
            "code": transfer_code(supplier, total, self.text).svg
            if self.is_to_be_transferred
            else None,
            "header": [_("Invoice number"), _("Supply address"), _("Period"), _("With VAT")],
            "rows": [*map(_row, self.invoices)],
            "total": (_("Total"), euros(total)),
            "note": _("This sheet is not an invoice. Each invoice has its own VAT."),
        }


def _row(invoice: Invoice) -> list[tuple[str, ...]]:
    """Each cell has a line, and perhaps a fainter one under it."""
    stated = invoice.statement
    commodity = _("gas") if stated.commodity == "gas" else _("electricity")
    return [
        (invoice.number, str(invoice.get_kind_display())),
        (", ".join(stated.address), f"{stated.ean} ({commodity})"),
        (first_to_last(invoice.period, short=True),),
        (euros(invoice.total),),
    ]
