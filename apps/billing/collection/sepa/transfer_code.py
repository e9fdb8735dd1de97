"""The QR code that fills in a transfer in a banking app, as the EPC's guideline 069-12 has it."""

from dataclasses import dataclass
from decimal import Decimal
from io import BytesIO

import segno

from apps.billing.models import Supplier
from apps.billing.models.statement import Issuer

from .text import LONGEST_TEXT, sepa_text

LARGEST = Decimal("999999999.99")


@dataclass(frozen=True, kw_only=True)
class TransferCode:
    name: str
    iban: str
    bic: str
    amount: Decimal
    text: str

    @property
    def payload(self) -> str:
        """In SEPA's own characters, so that it keeps within the 331 bytes that are allowed."""
        amount = f"EUR{self.amount:.2f}" if 0 < self.amount <= LARGEST else ""
        name, text = sepa_text(self.name, longest=70), sepa_text(self.text, longest=LONGEST_TEXT)
        # Version 2, UTF-8. The empty lines are the purpose and the structured reference.
        return "\n".join(
            ["BCD", "002", "1", "SCT", self.bic, name, self.iban, amount, "", "", text]
        )

    @property
    def svg(self) -> str:
        self._symbol().save(file := BytesIO(), "svg", xmldecl=False, omitsize=True, light="#fff")
        return file.getvalue().decode()

    @property
    def png(self) -> bytes:
        self._symbol().save(file := BytesIO(), kind="png", scale=6)
        return file.getvalue()

    def _symbol(self) -> segno.QRCode:
        # Any mask is valid, and trying all eight would take longer than drawing an invoice.
        return segno.make_qr(self.payload, error="m", boost_error=False, mode="byte", mask=2)


def transfer_code(supplier: Supplier | Issuer, amount: Decimal, text: str) -> TransferCode:
    return TransferCode(
        name=supplier.name, iban=supplier.iban, bic=supplier.bic, amount=amount, text=text
    )
