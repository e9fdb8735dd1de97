import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.db import models

from kestrel.core import notation

APPEND_ONLY = pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete)


class PriceVersion(models.Model):
    """One delivery that changed prices. Its id is the version, and ids follow commit order."""

    source = models.TextField()
    received_at = models.DateTimeField()

    class Meta:
        triggers = [APPEND_ONLY]

    def __str__(self) -> str:
        return f"version {self.pk}"


class PriceDay(models.Model):
    """A local day's prices as one version left them. Earlier rows stay, to explain invoices."""

    day = models.DateField()
    version = models.ForeignKey(PriceVersion, models.PROTECT, related_name="days")
    # One per quarter hour (92, 96 or 100), in units of `queries.SCALE`; null where missing.
    prices = ArrayField(models.BigIntegerField(null=True))

    class Meta:
        verbose_name = "day of prices"
        verbose_name_plural = "days of prices"
        constraints = [
            models.UniqueConstraint(fields=["day", "version"], name="one_price_day_per_version"),
            models.CheckConstraint(
                condition=models.Q(prices__len__in=[92, 96, 100]), name="price_day_is_whole"
            ),
        ]
        triggers = [APPEND_ONLY]

    def __str__(self) -> str:
        return f"Prices of {notation.day(self.day)}"

    @property
    def missing(self) -> int:
        return self.prices.count(None)

    @property
    def all_zero(self) -> bool:
        """What a platform publishes when the auction's result has not reached it."""
        return not self.missing and not any(self.prices)


class GasDay(models.Model):
    """The price from 06:00 on this day to 06:00 on the next, as one version left it."""

    day = models.DateField()
    version = models.ForeignKey(PriceVersion, models.PROTECT, related_name="gas_days")
    # Euros per m³, in units of `queries.SCALE`.
    price = models.BigIntegerField()

    class Meta:
        verbose_name = "gas price"
        constraints = [
            models.UniqueConstraint(fields=["day", "version"], name="one_gas_day_per_version")
        ]
        triggers = [APPEND_ONLY]

    def __str__(self) -> str:
        return f"Gas day {notation.day(self.day)}"
