from datetime import date
from decimal import Decimal
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from apps.contracts.models import Contract
from apps.metering.models.store import Channel, Point
from apps.metering.store.codes import Source
from kestrel.core import notation
from kestrel.core.choices import Choices
from kestrel.core.notation import in_units


class Meter(models.Model):
    """Appears with master data or a reading. Another serial number on an EAN is a swap."""

    point = models.ForeignKey(
        Point, models.PROTECT, db_column="ean", db_index=False, related_name="meters"
    )
    serial = models.CharField("serial number", max_length=100, blank=True)
    multiplier = models.DecimalField(
        max_digits=9,
        decimal_places=4,
        default=Decimal(1),
        validators=[MinValueValidator(Decimal("0.0001"))],
        help_text="What one unit on the display stands for.",
    )
    digits = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(3), MaxValueValidator(9)],
        help_text="Before the decimal point. Left empty, a rollover shows at five or more.",
    )
    installed_at = models.DateTimeField(
        null=True, editable=False, help_text="When an exchange put it in."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["point", "serial"], name="one_meter_per_serial"),
            models.CheckConstraint(condition=Q(multiplier__gt=0), name="multiplier_is_positive"),
        ]

    def __str__(self) -> str:
        return self.serial or "(no serial number)"


class RegisterReading(models.Model):
    """One direction's registers as the display showed them, in thousandths of a kWh or m³."""

    class Status(Choices):
        COUNTED = "counted"
        FALLEN = "fallen", "Fallen: waits for staff"
        FALSE_ZERO = "false_zero", "False zero: set aside"
        DISCARDED = "discarded", "Discarded by staff"
        REPLACED = "replaced", "Replaced by a correction"

    channel = models.ForeignKey(
        Channel, models.PROTECT, db_index=False, related_name="register_readings"
    )
    meter = models.ForeignKey(Meter, models.PROTECT, db_index=False, related_name="readings")
    read_at = models.DateTimeField()
    total = models.BigIntegerField()
    normal = models.BigIntegerField(null=True)
    off_peak = models.BigIntegerField(null=True)
    source = models.PositiveSmallIntegerField(choices=Source)
    recorded_at = models.DateTimeField()
    status = models.CharField(max_length=10, choices=Status, default=Status.COUNTED)
    restarts = models.BooleanField(default=False, help_text="Staff said that it counts anew here.")
    is_anchor = models.BooleanField(default=False)  # see `registers.advances`

    class Meta:
        indexes = [models.Index(fields=["channel", "read_at"], name="register_readings_in_order")]
        constraints = [
            models.UniqueConstraint(
                fields=["channel", "read_at", "meter"],
                condition=~Q(status="replaced"),
                name="one_register_reading_at_a_time",
            ),
            models.CheckConstraint(
                condition=Q(total__gte=0, normal__gte=0, off_peak__gte=0)
                & Q(total=F("normal") + F("off_peak")),
                name="registers_add_up",
            ),
        ]

    def __str__(self) -> str:
        return f"{in_units(self.total)} on meter {self.meter}"


class CustomerReading(models.Model):
    """A reading as a customer sent it. Only one that counts is among the register readings."""

    class Status(Choices):
        COUNTED = "counted"
        WAITING = "waiting", "Waits for staff"
        REJECTED = "rejected", "Rejected by staff"
        REPLACED = "replaced"

    STANDING = (Status.COUNTED, Status.WAITING)

    contract = models.ForeignKey(Contract, models.PROTECT, related_name="meter_readings")
    read_at = models.DateTimeField()
    registers = models.JSONField()  # decimals as text, by their names in `schemas.Registers`
    status = models.CharField(max_length=10, choices=Status)
    sent_at = models.DateTimeField()

    class Meta:
        verbose_name = "reading from a customer"
        verbose_name_plural = "readings from customers"
        indexes = [
            models.Index(fields=["sent_at"], condition=Q(status="waiting"), name="waiting_readings")
        ]

    def __str__(self) -> str:
        return f"Reading of {self.contract_id} on {notation.day(self.day)}"

    @property
    def day(self) -> date:
        return timezone.localdate(self.read_at)

    @property
    def in_display_order(self) -> list[Decimal]:
        """Import before export, and off-peak before normal."""
        return [value for _, value in sorted(self.values.items(), reverse=True)]

    @property
    def is_waiting(self) -> bool:
        return self.status == self.Status.WAITING

    @property
    def values(self) -> dict[str, Any]:
        return {name: Decimal(value) for name, value in self.registers.items()}


class UnreadContract(Contract):
    """Gives the contracts that lack a year-end reading a list of their own in the admin."""

    class Meta:
        proxy = True
        default_permissions = ("view",)
        verbose_name = "contract without a year-end reading"
        verbose_name_plural = "contracts without a year-end reading"
