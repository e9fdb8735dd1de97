"""The QR code that fills in a transfer in a banking app, as the EPC's guideline 069-12 has it."""

from dataclasses import dataclass
from decimal import Decimal

from apps.billing.models import Supplier
from apps.billing.models.statement import Issuer
from kestrel.core import qr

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
        return qr.svg(self.payload)

    @property
    def png(self) -> bytes:
        return qr.png(self.payload)


def transfer_code(supplier: Supplier | Issuer, amount: Decimal, text: str) -> TransferCode:
    return TransferCode(
        name=supplier.name, iban=supplier.iban, bic=supplier.bic, amount=amount, text=text
    )
