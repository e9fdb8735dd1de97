"""What the law on arrears asks for, beyond the reminders and plans that collection keeps."""

from datetime import date

from django.db import models

from apps.billing.ledger.models import Item
from apps.contracts.models import Customer
from kestrel.core import notation
from kestrel.core.choices import Choices


class Arrears(Customer):
    """A customer as the admin shows their path."""

    class Meta:
        proxy = True
        verbose_name = "customer in arrears"
        verbose_name_plural = "arrears"
        permissions = [("decide_arrears", "Can end supply for debt")]


class Step(models.Model):
    """It counts for the debts that were overdue on its day, and for no later one."""

    class Kind(Choices):
        OFFER = "offer", "Wrote to offer a plan"
        PLAN = "plan", "Offered a payment plan"
        DEBT_HELP = "debt_help", "Pointed to debt help"
        CONTACT = "contact", "Tried to reach them in person"
        SIGNAL = "signal", "Signalled to the municipality"

    customer = models.ForeignKey(Customer, models.PROTECT, related_name="arrears_steps")
    items = models.ManyToManyField(Item, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    on = models.DateField()
    evidence = models.TextField()
    recorded_by = models.CharField(max_length=200)
    recorded_at = models.DateTimeField()
    withdrawn_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "arrears step"

    def __str__(self) -> str:
        return f"{self.get_kind_display()} on {notation.day(self.on)}"

    @property
    def mail_key(self) -> str:
        return f"offer:{self.pk}"


class Protection(models.Model):
    """While it holds, supply does not end for any debt."""

    class Kind(Choices):
        APPLICATION = "application", "Has applied for debt help"
        DEBT_HELP = "debt_help", "Is in debt help"
        HEALTH = "health", "Ending supply would endanger someone's health"

    customer = models.ForeignKey(Customer, models.PROTECT, related_name="protections")
    kind = models.CharField(max_length=12, choices=Kind)
    evidence = models.TextField()
    last_day = models.DateField(null=True, blank=True)
    recorded_by = models.CharField(max_length=200)
    recorded_at = models.DateTimeField()
    lifted_at = models.DateTimeField(null=True, blank=True)
    lifted_because = models.CharField(max_length=500, blank=True)

    def __str__(self) -> str:
        return self.get_kind_display()

    def holds_on(self, day: date) -> bool:
        return not self.lifted_at and day <= (self.last_day or date.max)


class Decision(models.Model):
    """A person's decision to end supply for debt, with the evidence as it then stood."""

    customer = models.ForeignKey(Customer, models.PROTECT, related_name="debt_decisions")
    ends_on = models.DateField("first day without supply")
    amount = models.DecimalField("overdue", max_digits=14, decimal_places=2)
    reason = models.CharField(max_length=500)
    evidence = models.TextField()
    administrator = models.CharField(
        max_length=200, blank=True, help_text="Who got the letter in the customer's place."
    )
    decided_by = models.CharField(max_length=200)
    decided_at = models.DateTimeField()
    withdrawn_at = models.DateTimeField(null=True, blank=True)
    withdrawn_because = models.TextField(blank=True)

    class Meta:
        verbose_name = "decision to end supply"
        verbose_name_plural = "decisions to end supply"

    def __str__(self) -> str:
        return f"Decision to end supply on {notation.day(self.ends_on)}"

    @property
    def mail_key(self) -> str:
        return f"supply-ends:{self.pk}"

    @property
    def withdrawal_key(self) -> str:
        return f"supply-goes-on:{self.pk}"
