from django.db import models
from django.db.models import Q

from apps.billing.collection.sepa import reasons
from apps.billing.ledger.models import Item

from .online import Payout


class BankAccount(models.Model):
    """An account of the supplier's own. That of its invoices counts without being listed."""

    number = models.CharField(
        max_length=100, unique=True, help_text="The IBAN, or the number that its statements give."
    )
    name = models.CharField(max_length=200, blank=True, help_text="Such as “Refunds”.")

    class Meta:
        verbose_name = "own bank account"

    def __str__(self) -> str:
        return self.number


class BankEntry(models.Model):
    """One movement on an account, however many statements show it. Its lines have its key.

    The references are those of the statement that brought it. The first release kept none: then
    `reference` is None, and the key is a digest that has it.
    """

    key = models.CharField(primary_key=True, max_length=48)
    account = models.TextField()
    booked_on = models.DateField(db_index=True)
    amount = models.DecimalField(max_digits=14, decimal_places=2)
    reference = models.TextField(null=True)  # noqa: DJ001
    entry_reference = models.TextField(blank=True)
    notification_id = models.TextField(blank=True)
    from_notification = models.BooleanField(default=False)
    has_details = models.BooleanField()

    class Meta:
        verbose_name_plural = "bank entries"

    def __str__(self) -> str:
        return f"{self.amount} on {self.booked_on}"


class BankStatement(models.Model):
    """A camt.053 statement or a camt.054 notification. A balance not given in euros is None."""

    digest = models.CharField(max_length=64, db_index=True, editable=False)
    reference = models.TextField()
    account = models.TextField()
    is_notification = models.BooleanField("camt.054", default=False)
    first_day = models.DateField()
    last_day = models.DateField()
    opening = models.DecimalField(max_digits=14, decimal_places=2, null=True)
    closing = models.DecimalField(max_digits=14, decimal_places=2, null=True)
    entries = models.ManyToManyField(BankEntry, related_name="statements")
    warnings = models.TextField(blank=True)
    imported_at = models.DateTimeField()
    reversed_at = models.DateTimeField(null=True, blank=True)
    reversal_reason = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.reference} of {self.account}"


class BankLine(models.Model):
    """An entry of a statement, or one detail of a batch. Money that came in is positive.

    It belongs to the first statement that brought it, of those that have not been reversed.
    """

    class Match(models.TextChoices):
        NONE = "unmatched", "Unmatched"
        END_TO_END_ID = "end_to_end_id", "By end-to-end id"
        BATCH_ID = "batch_id", "By batch id"
        INVOICE_NUMBER = "invoice_number", "By invoice number"
        IBAN_AND_AMOUNT = "iban_and_amount", "By IBAN and amount"
        STAFF = "staff", "By staff"
        SET_ASIDE = "set_aside", "Not a customer's"
        BANK_CHARGE = "bank_charge", "The bank's charge on a return"
        PAYOUT = "payout", "A payment provider's payout"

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
    is_rest = models.BooleanField(default=False, editable=False)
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
    payout = models.ForeignKey(Payout, models.PROTECT, null=True, related_name="lines")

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

    @property
    def customer(self) -> str | None:
        return self.item.customer_id if self.item else None

    @property
    def customer_name(self) -> str | None:
        return self.item.customer.name if self.item else None
