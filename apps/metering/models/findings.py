from django.db import models

from apps.metering.models.store import Channel
from apps.metering.store.channels import Direction, direction_of, ean_of
from kestrel.core.choices import Choices


class Finding(models.Model):
    """One episode of one kind of trouble on a channel. The open ones are the work queue."""

    class Kind(Choices):
        FALLING_REGISTER = "falling_register", "Falling register"
        IMPOSSIBLE_VALUE = "impossible_value", "Over three times the capacity"
        OVER_CAPACITY = "over_capacity", "Over 120% of the capacity"
        REGISTERS_DISAGREE = "registers_disagree", "Intervals disagree with the registers"
        OFF_PEAK_DISAGREES = "off_peak_disagrees", "Registers disagree with the off-peak hours"
        NO_IMPORT = "no_import", "A week without import"
        UNUSUAL_USE = "unusual_use", "Unusual use"
        SILENT_METER = "silent_meter", "Silent meter"
        UNREGISTERED = "unregistered", "Unregistered EAN"
        P4_DAY_REJECTED = "p4_day_rejected", "No registers from the hub"
        P4_INT_REJECTED = "p4_int_rejected", "No intervals from the hub"

    HOLDING = (Kind.FALLING_REGISTER, Kind.IMPOSSIBLE_VALUE)

    channel = models.ForeignKey(Channel, models.PROTECT, related_name="findings")
    kind = models.CharField(max_length=20, choices=Kind)
    detail = models.TextField()
    starts_at = models.DateTimeField("from")
    ends_at = models.DateTimeField("until")
    spans = models.JSONField(default=list)  # the slots that it still holds for: [[start, end], ...]
    opened_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)
    closed_by = models.CharField(max_length=150, blank=True)  # empty when it closed itself
    resolution = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["kind"], condition=models.Q(closed_at=None), name="open_findings")
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} on {self.ean}"

    @property
    def ean(self) -> str:
        return ean_of(self.channel_id)

    @property
    def direction(self) -> Direction:
        return direction_of(self.channel_id)

    @property
    def holds_billing(self) -> bool:
        return self.closed_at is None and self.kind in self.HOLDING
