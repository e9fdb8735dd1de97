from datetime import time

from django.db import models
from django.db.models import Q

from kestrel.core import notation
from kestrel.core.choices import Choices

from .addresses import Addressed, compact
from .searching import CONNECTION_WORDS, word_index

PHASE_VOLTS = 230
SMALL_UP_TO_WATTS = 3 * 80 * PHASE_VOLTS


class Commodity(models.TextChoices):
    ELECTRICITY = "electricity"
    GAS = "gas"


class Connection(Addressed):
    """A point on the grid.

    `version` rises with whatever, on the connection's side, can change a bill: its own or shared
    grid fees, its correction factors, its off-peak hours, whether it is residential, and the kind
    of a customer who has a contract on it. Read the version before the values that it covers.
    """

    class Status(Choices):
        CONNECTED = "connected"
        NOT_CONNECTED = "not_connected", "Not connected"

    ean = models.CharField("EAN", primary_key=True, max_length=18)
    commodity = models.CharField(max_length=16, choices=Commodity)
    status = models.CharField(max_length=16, choices=Status, default=Status.CONNECTED)
    capacity = models.CharField(max_length=16, blank=True, help_text="Such as 3x25A or G4.")
    off_peak_from = models.TimeField("off-peak from", default=time(23))
    residential = models.BooleanField(
        default=True,
        help_text="Earns the tax reduction, which is for any building that people stay in: "
        "homes, but also shops and offices. Not for a garage box, a pump or a charging point.",
    )
    grid_operator = models.CharField(max_length=100, blank=True)
    own_grid_fees = models.BooleanField(
        default=False,
        help_text="Ignore the fees shared by its operator and capacity. "
        "With no fees of its own either, it is charged none.",
    )
    expected_yearly_use = models.PositiveIntegerField(
        null=True, blank=True, help_text="In kWh or m³, as the grid operator states it."
    )
    expected_yearly_export = models.PositiveIntegerField(null=True, blank=True, help_text="In kWh.")
    version = models.PositiveIntegerField(default=1, editable=False)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(ean__regex=r"^[0-9]{18}$"),
                name="ean_has_18_digits",
                violation_error_message="An EAN has 18 digits.",
            )
        ]
        indexes = [
            models.Index(compact("postcode"), name="connections_by_postcode"),
            word_index(CONNECTION_WORDS, name="connections_by_words"),
        ]

    def __str__(self) -> str:
        return f"{self.address_line} ({self.commodity}, {self.ean})"

    @property
    def is_connected(self) -> bool:
        return self.status == self.Status.CONNECTED

    @property
    def unit(self) -> str:
        return "m³" if self.commodity == Commodity.GAS else "kWh"

    @property
    def capacity_watts(self) -> int | None:
        """None for gas, and where the capacity is not known."""
        if self.capacity.endswith("kVA"):
            return int(self.capacity.removesuffix("kVA")) * 1000
        if self.capacity.endswith("A"):
            phases, amperes = self.capacity.removesuffix("A").split("x")
            return int(phases) * int(amperes) * PHASE_VOLTS
        return None

    @property
    def is_small(self) -> bool:
        """Up to 3x80A, which net metering is for. An unknown capacity counts as small."""
        return (self.capacity_watts or 0) <= SMALL_UP_TO_WATTS


class DailyFee(models.Model):
    """Holds from `starts_on` until the next one does. In euros, without VAT."""

    starts_on = models.DateField("from")
    per_day = models.DecimalField(max_digits=12, decimal_places=6)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"Grid fee from {notation.day(self.starts_on)}"


class GridFee(DailyFee):
    connection = models.ForeignKey(
        Connection, models.CASCADE, related_name="grid_fees", db_index=False
    )

    class Meta:
        ordering = ["starts_on"]
        constraints = [
            models.UniqueConstraint(fields=["connection", "starts_on"], name="one_grid_fee_a_day")
        ]


class SharedGridFee(DailyFee):
    """For every connection of this operator and capacity that has no fees of its own."""

    grid_operator = models.CharField(max_length=100)
    capacity = models.CharField(max_length=16, help_text="Such as 3x25A or G4.")

    class Meta:
        ordering = ["grid_operator", "capacity", "starts_on"]
        constraints = [
            models.UniqueConstraint(
                fields=["grid_operator", "capacity", "starts_on"], name="one_shared_grid_fee_a_day"
            )
        ]

    def __str__(self) -> str:
        return f"{self.grid_operator} {self.capacity} from {notation.day(self.starts_on)}"


class CorrectionFactor(models.Model):
    """Turns measured cubic metres of gas into billed ones. Before the first, it is 1."""

    connection = models.ForeignKey(
        Connection, models.CASCADE, related_name="correction_factors", db_index=False
    )
    starts_on = models.DateField("from")
    factor = models.DecimalField(max_digits=8, decimal_places=6)

    class Meta:
        ordering = ["starts_on"]
        constraints = [
            models.UniqueConstraint(fields=["connection", "starts_on"], name="one_factor_a_day"),
            models.CheckConstraint(
                condition=Q(factor__gt=0),
                name="factor_is_positive",
                violation_error_message="A correction factor is more than 0.",
            ),
        ]

    def __str__(self) -> str:
        return f"Correction factor from {notation.day(self.starts_on)}"
