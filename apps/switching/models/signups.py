from django.db import models
from django.db.models.functions import Upper

from apps.contracts.models import Addressed, Contract, Customer, Product
from apps.contracts.schemas import CustomerIn
from kestrel.core.choices import Choices
from kestrel.events.sagas.models import Saga


class SignUp(Addressed):
    """Someone asks for supply at an address. They become a customer when the market confirms."""

    class Status(Choices):
        AWAITING_EMAIL = "awaiting_email", "Awaiting the e-mail check"
        REQUESTED = "requested"
        CONFIRMED = "confirmed"
        REJECTED = "rejected"
        CANCELED = "canceled", "Withdrawn"

    class Reason(Choices):
        SWITCH = "switch", "Switch of supplier"
        MOVE_IN = "move_in", "Moving in"

    id = models.CharField(primary_key=True, max_length=64)
    status = models.CharField(max_length=16, choices=Status, default=Status.AWAITING_EMAIL)
    name = models.CharField(max_length=200)
    email = models.EmailField(blank=True)
    language = models.CharField(max_length=2, choices=Customer.Language)
    details = models.JSONField(help_text="The customer, as far as it was filled in.")
    reason = models.CharField(max_length=16, choices=Reason)
    starts_on = models.DateField("from")
    quarter_hour_consent = models.BooleanField("consent to quarter-hour data", default=False)
    is_vouched_for = models.BooleanField(
        default=False, help_text="By a program with a token, or by staff who have asked again."
    )
    customer = models.ForeignKey(
        Customer, models.PROTECT, null=True, blank=True, related_name="signups"
    )
    saga = models.OneToOneField(Saga, models.PROTECT, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "sign-up"
        indexes = [
            models.Index(fields=["status", "created_at"], name="signups_by_status"),
            models.Index(Upper("email"), name="signups_by_email"),
        ]

    def __str__(self) -> str:
        return f"Sign-up {self.id}"

    @property
    def form(self) -> CustomerIn:
        return CustomerIn.model_validate(self.details)

    @property
    def contracts(self) -> list[Contract]:
        """Of any status."""
        return [supply.contract for supply in self.supplies.all() if supply.contract]


class Supply(models.Model):
    """Electricity or gas. The market answers for each by itself."""

    signup = models.ForeignKey(SignUp, models.CASCADE, related_name="supplies")
    product = models.ForeignKey(Product, models.PROTECT, related_name="+")
    ean = models.CharField("EAN", max_length=18, blank=True)
    yearly_use = models.PositiveIntegerField(null=True, blank=True)
    yearly_export = models.PositiveIntegerField(null=True, blank=True)
    invoicing = models.CharField(max_length=16, choices=Contract.Invoicing)
    instalment = models.DecimalField(max_digits=10, decimal_places=2, null=True, blank=True)
    fixed_until = models.DateField(null=True, blank=True)
    contract = models.OneToOneField(
        Contract, models.PROTECT, null=True, blank=True, related_name="+"
    )

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "supplies"

    def __str__(self) -> str:
        return f"{self.product.get_commodity_display()} of sign-up {self.signup_id}"
