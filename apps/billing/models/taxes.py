from decimal import Decimal

from django.db import models

from apps.billing.rating.terms import Band, Tax
from kestrel.core import notation

from .fields import StructField


class TaxRow(models.Model):
    """Holds from `starts_on` until the next one does. In euros, without VAT."""

    starts_on = models.DateField("from", unique=True)
    vat = models.DecimalField("VAT", max_digits=5, decimal_places=4, help_text="0.21 is 21%.")
    netting = models.BooleanField("net metering")
    reduction_per_year = models.DecimalField(max_digits=10, decimal_places=2)
    feed_in_minimum = models.DecimalField(
        "feed-in minimum",
        max_digits=5,
        decimal_places=4,
        null=True,
        blank=True,
        help_text="The share of the supply price that export earns at least, such as 0.5.",
    )
    provisional = models.BooleanField(
        default=False, help_text="Previews use it with a warning, and settlements wait."
    )
    electricity = StructField(tuple[Band, ...])
    gas = StructField(tuple[Band, ...])

    class Meta:
        ordering = ["starts_on"]

    def __str__(self) -> str:
        return f"Taxes from {notation.day(self.starts_on)}"

    def tax(self, *, gas: bool) -> Tax:
        return Tax(
            starts_on=self.starts_on,
            vat=trimmed(self.vat),
            bands=self.gas if gas else self.electricity,
            netting=self.netting,
            reduction_per_year=self.reduction_per_year,
            feed_in_minimum=self.feed_in_minimum,
            provisional=self.provisional,
        )


def trimmed(share: Decimal) -> Decimal:
    """0.21, where the database has 0.2100."""
    return round(share, 2) if share == round(share, 2) else share.normalize()
