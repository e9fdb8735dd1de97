from django.db import models


class Role(models.TextChoices):
    """What an account is for. Code books by role, so that the codes are the supplier's to set."""

    BANK = "bank"
    RECEIVABLES = "receivables"
    UNMATCHED = "unmatched", "Unmatched payments"
    OTHER_BANK = "other_bank", "Other bank transactions"
    BANK_CHARGES = "bank_charges"
    PAYMENT_PROVIDER = "payment_provider", "At the payment provider"
    PROVIDER_FEES = "provider_fees", "Payment provider's fees"
    TAKEN_OVER = "taken_over", "Taken-over balances"
    VAT = "vat", "VAT"
    ENERGY_TAX = "energy_tax"
    GRID_FEES = "grid_fees"
    SUPPLY = "supply"
    FEED_IN = "feed_in", "Feed-in"
    EXIT_FEES = "exit_fees"
    EXTRAS = "extras"
    DISCOUNTS = "discounts"
    GOODWILL = "goodwill"
    WRITE_OFFS = "write_offs", "Write-offs"


# The other roles make up profit and loss.
BALANCE_SHEET = frozenset(
    [
        Role.BANK,
        Role.RECEIVABLES,
        Role.UNMATCHED,
        Role.OTHER_BANK,
        Role.PAYMENT_PROVIDER,
        Role.TAKEN_OVER,
        Role.VAT,
        Role.ENERGY_TAX,
        Role.GRID_FEES,
    ]
)


class Account(models.Model):
    """A role's code and name in the supplier's own chart of accounts."""

    role = models.CharField(primary_key=True, max_length=20, choices=Role)
    code = models.CharField(max_length=20)
    name = models.CharField(max_length=100)

    class Meta:
        ordering = ["code", "role"]

    def __str__(self) -> str:
        return f"{self.code} {self.name}"
