from decimal import Decimal
from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.contracts.models import Product

# Invoices store these names, so none may go.
SOURCES = {
    "wind": _("Wind"),
    "solar": _("Sun"),
    "hydro": _("Water power"),
    "biomass": _("Biomass"),
    "other_renewable": _("Other renewable sources"),
    "gas": _("Natural gas"),
    "coal": _("Coal"),
    "nuclear": _("Nuclear power"),
    "other": _("Other sources"),
}


def _percentage() -> "models.DecimalField[Any, Decimal]":
    return models.DecimalField(max_digits=5, decimal_places=2, default=0, help_text="In percent.")


class FuelMix(models.Model):
    year = models.PositiveSmallIntegerField(help_text="Customers see it once this year is over.")
    product = models.ForeignKey(
        Product,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="Leave empty for the mix of all that you supplied.",
    )
    wind = _percentage()
    solar = _percentage()
    hydro = _percentage()
    biomass = _percentage()
    other_renewable = _percentage()
    gas = _percentage()
    coal = _percentage()
    nuclear = _percentage()
    other = _percentage()
    co2 = models.DecimalField(
        "CO2", max_digits=7, decimal_places=2, null=True, blank=True, help_text="In grams per kWh."
    )
    radioactive_waste = models.DecimalField(
        max_digits=7, decimal_places=6, null=True, blank=True, help_text="In grams per kWh."
    )

    class Meta:
        verbose_name_plural = "fuel mixes"
        constraints = [
            models.UniqueConstraint(
                fields=["year", "product"],
                name="one_mix_a_year",
                nulls_distinct=False,
                violation_error_message="That year has this mix already. Open it to change it.",
            )
        ]

    def __str__(self) -> str:
        return f"{self.product_id or 'the supplier'} in {self.year}"

    @property
    def sources(self) -> dict[str, Decimal]:
        """Those that it has any of."""
        return {name: part for name in SOURCES if (part := getattr(self, name))}
