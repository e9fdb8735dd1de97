from datetime import date
from decimal import Decimal

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.functional import classproperty

from kestrel.core import notation
from kestrel.core.periods import add_months
from kestrel.core.registry import some

from .connections import Commodity
from .pricings import CHARGE_AMOUNTS, NAMED, PRICINGS, PricingRules, pricing_choices


class Product(models.Model):
    """Its commodity and pricing never change. `version` rises with every change of its prices."""

    class Pricing(models.TextChoices):
        """Names for other programs. `PRICINGS` has all that there are."""

        SINGLE = "single"
        DUAL = "dual"
        DYNAMIC = "dynamic"

    code = models.CharField(primary_key=True, max_length=64)
    name = models.CharField(max_length=200)
    commodity = models.CharField(max_length=16, choices=Commodity)
    pricing = models.CharField(max_length=16, choices=pricing_choices)
    on_offer = models.BooleanField(
        default=True,
        help_text="Visitors can sign up for it, and customers can compare it and change to it.",
    )
    term_months = models.PositiveSmallIntegerField(
        "fixed term in months",
        null=True,
        blank=True,
        help_text="For whoever signs up or changes to it. Empty: they can leave at any time.",
    )
    terms = models.TextField(
        blank=True,
        default="",
        help_text="Its own conditions, in Dutch. They are shown before signing, and are in the "
        "contract.",
    )
    terms_en = models.TextField(
        "terms in English", blank=True, default="", help_text="Without them, the Dutch ones."
    )
    terms_url = models.CharField(
        "general terms",
        max_length=500,
        blank=True,
        default="",
        help_text="The web address of the general terms that go with it.",
    )
    rolls_over_to = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="The product that follows a fixed term. Without one, this product goes on.",
    )
    comparable = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name="comparable product",
        help_text="Today's offer of the same kind, which sets the exit fee. Without one, no fee.",
    )
    version = models.PositiveIntegerField(default=1, editable=False)

    def __str__(self) -> str:
        return self.name

    @property
    def rules(self) -> PricingRules:
        return PRICINGS[self.pricing]

    @property
    def is_dynamic(self) -> bool:
        return self.rules.follows_market

    def fixed_until(self, starts_on: date) -> date | None:
        """The end of the term of a contract that is signed up for with this start."""
        return add_months(starts_on, self.term_months) if self.term_months else None

    def terms_in(self, language: str) -> str:
        return (self.terms_en or self.terms) if language == "en" else (self.terms or self.terms_en)


class Window(models.Model):
    """Times with a rate of their own. A quarter-hour is in the first one that holds its start."""

    product = models.ForeignKey(Product, models.CASCADE, related_name="windows", db_index=False)
    place = models.PositiveSmallIntegerField(editable=False)
    name = models.CharField(max_length=40)
    opens_at = models.TimeField("from")
    closes_at = models.TimeField("to", help_text="00:00 to 00:00 is the whole day.")
    weekdays = ArrayField(
        models.PositiveSmallIntegerField(),
        null=True,
        blank=True,
        help_text="Such as 1,2,3,4,5, where Monday is 1. Empty for every day.",
    )
    months = ArrayField(
        models.PositiveSmallIntegerField(),
        null=True,
        blank=True,
        help_text="Such as 6,7,8. Empty for all year.",
    )

    class Meta:
        ordering = ["place"]
        constraints = [
            models.UniqueConstraint(fields=["product", "place"], name="one_window_in_a_place")
        ]

    def __str__(self) -> str:
        return self.name


class Price(models.Model):
    """Holds from `starts_on` until the next one does. In euros, without tax and VAT."""

    product = models.ForeignKey(Product, models.CASCADE, related_name="prices", db_index=False)
    starts_on = models.DateField("from")
    rate = models.DecimalField(max_digits=12, decimal_places=6, null=True, blank=True)
    normal = models.DecimalField(max_digits=12, decimal_places=6, null=True, blank=True)
    off_peak = models.DecimalField(
        "off-peak", max_digits=12, decimal_places=6, null=True, blank=True
    )
    markup = models.DecimalField(max_digits=12, decimal_places=6, null=True, blank=True)
    # By name, as text: those of windows, and any other amount that has no column.
    rates = models.JSONField(null=True, blank=True)
    per_day = models.DecimalField(max_digits=12, decimal_places=6)
    feed_in = models.DecimalField("feed-in", max_digits=12, decimal_places=6, null=True, blank=True)
    feed_in_cost = models.DecimalField(
        "feed-in cost", max_digits=12, decimal_places=6, null=True, blank=True
    )

    class Meta:
        ordering = ["starts_on"]
        constraints = [
            models.UniqueConstraint(fields=["product", "starts_on"], name="one_price_a_day")
        ]

    def __str__(self) -> str:
        return f"Price from {notation.day(self.starts_on)}"

    @classproperty
    def RATES(cls) -> dict[str, list[str]]:  # noqa: N802, N805
        """The rates that each pricing has; the others are None."""
        return {name: list(pricing.rates) for name, pricing in PRICINGS.items()}

    @property
    def amounts(self) -> dict[str, Decimal]:
        """All that are filled in, by the name of their field."""
        values = {field.attname: getattr(self, field.attname) for field in self._meta.fields}
        values |= {NAMED + name: Decimal(rate) for name, rate in (self.rates or {}).items()}
        return {name: value for name, value in values.items() if isinstance(value, Decimal)}


@PRICINGS.needed_by
def _products_with(pricing: str) -> str | None:
    return some("product", Product.objects.filter(pricing=pricing).values_list("pk", flat=True))


@CHARGE_AMOUNTS.needed_by
def _products_that_charge(amount: str) -> str | None:
    prices = Price.objects.filter(rates__has_key=amount.removeprefix(NAMED))
    charging = Product.objects.filter(pk__in=prices.values("product"))
    return some("product", charging.values_list("pk", flat=True))
