from dataclasses import dataclass, fields
from datetime import date

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Upper
from django.utils.translation import gettext as _

from kestrel.core.choices import Choices
from kestrel.core.periods import add_months

from .addresses import Addressed
from .searching import CUSTOMER_WORDS, word_index

WITHOUT_POST_EMAIL = Q(administrator_email="") & (Q(email="") | ~Q(administrator_name=""))


@dataclass(frozen=True)
class Administrator:
    """A bewindvoerder, who gets a customer's post in their place."""

    name: str
    email: str
    phone: str
    reference: str
    street: str
    number: str
    postcode: str
    city: str

    @property
    def address_lines(self) -> list[str]:
        return [f"{self.street} {self.number}".strip(), f"{self.postcode} {self.city}".strip()]

    def greeting(self, client: "Customer") -> str:
        about = _("You get this as the administrator of %(client)s.") % {"client": client}
        if self.reference:
            about += " " + _("Your reference: %(reference)s.") % {"reference": self.reference}
        return _("Dear %(name)s,") % {"name": self.name} + f"\n\n{about}"


def _optional(max_length: int, name: str | None = None) -> "models.CharField[str, str]":
    return models.CharField(name, max_length=max_length, blank=True, default="", db_default="")


def _index_of(field: str) -> models.Index:
    return models.Index(fields=[field], condition=~Q(**{field: ""}), name=f"by_{field}")


class Customer(Addressed):
    """The address is the postal one, and is empty when post goes to the connection's."""

    class Kind(Choices):
        HOUSEHOLD = "household"
        BUSINESS = "business"

    class Language(models.TextChoices):
        DUTCH = "nl"
        ENGLISH = "en"

    # The last that every month has.
    LAST_DEBIT_DAY = 28
    REFERENCE_LENGTH = 100

    ADMINISTRATOR = tuple(f"administrator_{field.name}" for field in fields(Administrator))

    id = models.CharField(primary_key=True, max_length=64)
    name = models.CharField(max_length=200)
    email = models.EmailField(blank=True)
    phone = _optional(40)
    other_phone = _optional(40)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.HOUSEHOLD)
    language = models.CharField(max_length=2, choices=Language, default=Language.DUTCH)
    language_chosen = models.BooleanField(
        default=False, editable=False, help_text="Whether the language is more than the default."
    )
    vat_id = models.CharField("VAT id", max_length=32, blank=True)
    buyer_reference = models.CharField(
        max_length=REFERENCE_LENGTH,
        blank=True,
        help_text="Their own, such as a cost centre. New invoices state it.",
    )
    purchase_order = models.CharField(
        max_length=REFERENCE_LENGTH,
        blank=True,
        help_text="The number of their order. New invoices state it.",
    )
    chamber_of_commerce = _optional(20, "chamber of commerce number")
    iban = models.CharField(
        "IBAN", max_length=34, blank=True, help_text="For refunds. Debits need a mandate."
    )
    bic = models.CharField("BIC", max_length=11, blank=True)
    debit_day = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(LAST_DEBIT_DAY)],
        help_text="The day of the month, up to 28, on which new invoices are debited.",
    )
    # In this row, since every mail asks for them.
    administrator_name = _optional(200)
    administrator_email = _optional(254)
    administrator_phone = _optional(40)
    administrator_reference = _optional(64)
    administrator_street = _optional(200)
    administrator_number = _optional(20)
    administrator_postcode = _optional(20)
    administrator_city = _optional(200)
    user = models.OneToOneField(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="customer",
        verbose_name="portal login",
    )
    created_at = models.DateTimeField()
    anonymised_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(Upper("email"), name="customers_by_email"),
            models.Index(fields=["iban"], name="customers_by_iban"),
            word_index(CUSTOMER_WORDS, name="customers_by_words"),
            *map(_index_of, ["phone", "other_phone", "chamber_of_commerce", "administrator_name"]),
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"

    @property
    def is_household(self) -> bool:
        return self.kind == self.Kind.HOUSEHOLD

    @property
    def phones(self) -> list[str]:
        return [each for each in (self.phone, self.other_phone) if each]

    @property
    def administrator(self) -> Administrator | None:
        if not self.administrator_name:
            return None
        return Administrator(*(getattr(self, name) for name in self.ADMINISTRATOR))

    @property
    def post_email(self) -> str:
        """Where invoices and notices go. Empty where they go on paper."""
        return self.administrator_email if self.administrator_name else self.email


class Mandate(models.Model):
    """Leave to debit an account. A customer has at most one that has not ended.

    It outlives a change of account, reference or creditor. Each `original_` field has what held
    before its first such change, and is empty until then.
    """

    LAPSES_AFTER_MONTHS = 36

    customer = models.ForeignKey(Customer, models.PROTECT, related_name="mandates")
    reference = models.CharField(max_length=35, unique=True)
    iban = models.CharField("IBAN", max_length=34)
    signed_on = models.DateField()
    last_used_on = models.DateField(null=True, blank=True)
    ended_on = models.DateField(null=True, blank=True)
    end_reason = models.CharField(max_length=500, blank=True)
    original_reference = models.CharField(max_length=35, blank=True)
    original_iban = models.CharField("original IBAN", max_length=34, blank=True)
    original_creditor_id = models.CharField(max_length=35, blank=True)
    original_creditor_name = models.CharField(max_length=200, blank=True)
    amendments = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["customer"], condition=Q(ended_on=None), name="one_mandate_at_a_time"
            )
        ]
        indexes = [models.Index(fields=["iban"], name="mandates_by_iban")]

    def __str__(self) -> str:
        return self.reference

    def has_lapsed(self, day: date) -> bool:
        unused_since = self.last_used_on or self.signed_on
        return unused_since <= add_months(day, -self.LAPSES_AFTER_MONTHS)


class Consent(models.Model):
    """A record that the customer allows their meters to be read per quarter of an hour."""

    class Source(models.TextChoices):
        DYNAMIC_CONTRACT = "dynamic_contract", "Signed a dynamic contract"
        PORTAL = "portal", "Given in the portal"
        SIGN_UP = "sign_up", "Given when signing up"
        STAFF = "staff", "Noted by staff"
        API = "api", "Sent to the API"

    customer = models.ForeignKey(Customer, models.PROTECT, related_name="consents")
    source = models.CharField(max_length=20, choices=Source)
    given_at = models.DateTimeField()
    withdrawn_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "consent to quarter-hour data"
        verbose_name_plural = "consent to quarter-hour data"
        constraints = [
            models.UniqueConstraint(
                fields=["customer"], condition=Q(withdrawn_at=None), name="one_consent_at_a_time"
            )
        ]

    def __str__(self) -> str:
        return self.get_source_display()
