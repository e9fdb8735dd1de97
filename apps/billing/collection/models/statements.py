from django.db import models
from django.db.models import Q

from apps.billing.collection.sepa import reasons
from apps.billing.ledger.models import Item


class BankStatement(models.Model):
    """A balance is None when the statement gives none in euros."""

    digest = models.CharField(max_length=64, unique=True, editable=False)
    reference = models.TextField()
    account = models.TextField()
    first_day = models.DateField()
    last_day = models.DateField()
    opening = models.DecimalField(max_digits=14, decimal_places=2, null=True)
    closing = models.DecimalField(max_digits=14, decimal_places=2, null=True)
    warnings = models.TextField(blank=True)
    imported_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.reference} of {self.account}"


class BankLine(models.Model):
    """An entry of a statement, or one detail of a batch. Money that came in is positive.

    It belongs to the first statement that brought it.
    """

    class Match(models.TextChoices):
        NONE = "unmatched", "Unmatched"
        END_TO_END_ID = "end_to_end_id", "By end-to-end id"
        BATCH_ID = "batch_id", "By batch id"
        INVOICE_NUMBER = "invoice_number", "By invoice number"
        IBAN_AND_AMOUNT = "iban_and_amount", "By IBAN and amount"
        STAFF = "staff", "By staff"
        SET_ASIDE = "set_aside", "Not a customer's"

    statement = models.ForeignKey(BankStatement, models.PROTECT, related_name="lines")
    entry_key = models.CharField(max_length=48, editable=False)
    position = models.PositiveIntegerField(editable=False)
    booked_on = models.DateField()
    amount = models.DecimalField(max_digits=14, decimal_places=2)
    name = models.TextField(blank=True)
    iban = models.TextField("IBAN", blank=True)
    text = models.TextField(blank=True)
    end_to_end_id = models.TextField("end-to-end id", blank=True)
    batch_id = models.TextField(blank=True)
    is_return = models.BooleanField()
    return_code = models.TextField(blank=True)
    match = models.CharField(max_length=16, choices=Match, default=Match.NONE)
    item = models.ForeignKey(
        Item,
        models.PROTECT,
        null=True,
        related_name="+",
        verbose_name="booked as",
        help_text="Empty for a batch that was shared out over its customers.",
    )

    class Meta:
        verbose_name = "bank transaction"
        constraints = [
            models.UniqueConstraint(fields=["entry_key", "position"], name="a_line_is_booked_once")
        ]
        indexes = [
            models.Index(fields=["id"], condition=Q(match="unmatched"), name="unmatched_lines")
        ]

    def __str__(self) -> str:
        return f"{self.amount} on {self.booked_on}"

    @property
    def return_reason(self) -> str:
        return reasons.in_words(self.return_code)
