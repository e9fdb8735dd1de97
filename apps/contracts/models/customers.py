from datetime import date

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Upper

from kestrel.core.choices import Choices
from kestrel.core.periods import add_months

from .addresses import Addressed
from .searching import CUSTOMER_WORDS, word_index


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

    id = models.CharField(primary_key=True, max_length=64)
    name = models.CharField(max_length=200)
    email = models.EmailField(blank=True)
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
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"

    @property
    def is_household(self) -> bool:
        return self.kind == self.Kind.HOUSEHOLD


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
