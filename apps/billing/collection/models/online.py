"""Money that comes in through a payment provider, and goes from there to the bank."""

import uuid

from django.db import models
from django.db.models import Q

from apps.billing.ledger.models import Item
from apps.contracts.models import Customer
from kestrel.core.choices import Choices


class OnlinePayment(models.Model):
    """One attempt to pay. Its id cannot be guessed, and is in its webhook's address."""

    class Status(Choices):
        OPEN = "open"
        PAID = "paid"
        CANCELED = "canceled"
        EXPIRED = "expired"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    customer = models.ForeignKey(Customer, models.PROTECT, related_name="online_payments")
    debts = models.ManyToManyField(Item, related_name="+")
    amount = models.DecimalField(max_digits=14, decimal_places=2)
    description = models.TextField("for")
    provider = models.CharField(max_length=32)
    reference = models.TextField(blank=True, help_text="The provider's id, once it has answered.")
    checkout_url = models.TextField(blank=True)
    status = models.CharField(max_length=16, choices=Status, default=Status.OPEN)
    charged_back = models.DecimalField(max_digits=14, decimal_places=2, default=0)
    refunded = models.DecimalField(
        "refunded at the provider", max_digits=14, decimal_places=2, default=0
    )
    booked_as = models.ManyToManyField(Item, related_name="+")
    failure = models.TextField("last error", blank=True)
    created_at = models.DateTimeField("started at", db_index=True)
    check_at = models.DateTimeField("next check at", null=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["check_at"], condition=Q(check_at__isnull=False), name="payments_to_check"
            )
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["provider", "reference"],
                condition=~Q(reference=""),
                name="an_online_payment_counts_once",
            )
        ]

    def __str__(self) -> str:
        return f"Online payment of {self.amount}"


class Payout(models.Model):
    """What a provider transfers to the supplier. Its report or the statement may come first."""

    reference = models.CharField(max_length=100, unique=True)
    paid_out_on = models.DateField()
    amount = models.DecimalField(
        max_digits=14, decimal_places=2, help_text="As the provider reports it, or else the bank."
    )
    fees = models.DecimalField(
        max_digits=14, decimal_places=2, null=True, help_text="With VAT. Empty until known."
    )

    class Meta:
        verbose_name = "provider's payout"

    def __str__(self) -> str:
        return f"Payout {self.reference}"
