from django.db import models

from kestrel.core import notation
from kestrel.core.choices import Choices


class Reconciliation(models.Model):
    """The hub's list of our connections, held against the contracts of one day."""

    file = models.CharField(max_length=255)
    on = models.DateField("of")
    made_at = models.DateTimeField()
    matched = models.PositiveIntegerField(default=0)
    not_billed = models.PositiveIntegerField("supplied, not billed", default=0)
    not_supplied = models.PositiveIntegerField("billed, not supplied", default=0)
    other_data = models.PositiveIntegerField("other master data", default=0)
    unreadable = models.PositiveIntegerField("unreadable rows", default=0)

    def __str__(self) -> str:
        return f"Reconciliation of {notation.day(self.on)}"

    @property
    def agrees(self) -> bool:
        return not any(getattr(self, kind) for kind in Difference.Kind.values)

    @property
    def summary(self) -> str:
        counts = [f"{each.label}: {getattr(self, each.value):,}." for each in Difference.Kind]
        return " ".join([f"Matched: {self.matched:,}.", *counts])


class Difference(models.Model):
    class Kind(Choices):
        NOT_BILLED = "not_billed", "Supplied, not billed"
        NOT_SUPPLIED = "not_supplied", "Billed, not supplied"
        OTHER_DATA = "other_data", "Other master data"
        UNREADABLE = "unreadable", "Unreadable"

    reconciliation = models.ForeignKey(Reconciliation, models.CASCADE, related_name="differences")
    kind = models.CharField(max_length=16, choices=Kind)
    ean = models.CharField("EAN", max_length=18, blank=True)
    contract = models.CharField(max_length=64, blank=True)
    row = models.PositiveIntegerField(null=True, blank=True)
    detail = models.TextField()

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.ean}"
