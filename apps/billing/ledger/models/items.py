"""The customers' side of the receivables account: who owes what, and what paid for it."""

from django.db import models
from django.db.models import F, Q

from .journal import Entry, append_only


class Item(models.Model):
    """An entry's effect on its customer: a debt when positive, a credit when negative."""

    entry = models.OneToOneField(Entry, models.PROTECT, primary_key=True, related_name="item")
    customer = models.ForeignKey("contracts.Customer", models.PROTECT, related_name="ledger_items")
    amount = models.DecimalField(max_digits=14, decimal_places=2)
    open = models.DecimalField(max_digits=14, decimal_places=2)
    due_on = models.DateField()

    class Meta:
        indexes = [models.Index(fields=["customer"], condition=~Q(open=0), name="open_items")]
        constraints = [
            models.CheckConstraint(
                condition=Q(open__range=(0, F("amount"))) | Q(open__range=(F("amount"), 0)),
                name="open_lies_within_the_amount",
            )
        ]

    def __str__(self) -> str:
        return str(self.entry)


class Clearing(models.Model):
    """A credit set against a debt. A negative one undoes that."""

    debt = models.ForeignKey(Item, models.PROTECT, related_name="cleared_by")
    credit = models.ForeignKey(Item, models.PROTECT, related_name="clears")
    amount = models.DecimalField(max_digits=14, decimal_places=2)
    cleared_on = models.DateField(db_index=True)

    class Meta:
        triggers = [append_only()]

    def __str__(self) -> str:
        return f"{self.amount} on {self.cleared_on}"


class Cancellation(models.Model):
    """An invoice, the credit note that takes it back, and the invoice that bills its days again.

    The rebill takes the invoice's place: in a plan, in a dispute, and for a debit at the bank.
    """

    invoice = models.OneToOneField(
        Item, models.PROTECT, primary_key=True, related_name="cancellation"
    )
    credit_note = models.OneToOneField(Item, models.PROTECT, related_name="+")
    rebill = models.ForeignKey(Item, models.PROTECT, null=True, related_name="+")
    awaits_rebill = models.BooleanField(help_text="Until a bill run has come to its days.")

    class Meta:
        indexes = [
            models.Index(fields=["invoice"], condition=Q(awaits_rebill=True), name="rebills_due")
        ]

    def __str__(self) -> str:
        return f"Cancellation of {self.invoice}"


class Recovery(models.Model):
    """What a credit paid of a written-off debt. If it goes back, that is written off again."""

    debt = models.ForeignKey(Item, models.PROTECT, related_name="+")
    credit = models.ForeignKey(Item, models.PROTECT, related_name="+")
    amount = models.DecimalField(max_digits=14, decimal_places=2)

    class Meta:
        verbose_name_plural = "recoveries"

    def __str__(self) -> str:
        return f"{self.amount} of {self.debt}"
