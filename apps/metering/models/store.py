from django.db import models

from apps.contracts.models import Commodity
from apps.metering.store.channels import Direction
from apps.metering.store.grid import CALENDAR

DIRECTIONS = [(each.value, each.value) for each in Direction]


class Point(models.Model):
    """Every EAN that has readings, registered or not. Whoever changes them calls `lock_eans`."""

    ean = models.CharField("EAN", max_length=18, primary_key=True)
    commodity = models.CharField(max_length=11, choices=Commodity)
    # It has readings that were stored while it had no connection to judge them by.
    awaits_connection = models.BooleanField(db_default=False, editable=False)
    # The days that the estimator has left without gaps.
    estimated_from = models.DateField(null=True, editable=False)
    estimated_until = models.DateField(null=True, editable=False)

    class Meta:
        verbose_name = "metering point"
        indexes = [
            models.Index(
                fields=["ean"], condition=models.Q(awaits_connection=True), name="awaiting_points"
            )
        ]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(ean__regex=r"^[0-9]{18}$"), name="point_has_18_digits"
            )
        ]

    def __str__(self) -> str:
        return self.ean


class Channel(models.Model):
    id = models.BigIntegerField(primary_key=True)  # see `channels.channel_of`
    point = models.ForeignKey(Point, models.PROTECT, db_column="ean", related_name="channels")
    direction = models.CharField(max_length=6, choices=DIRECTIONS)
    version = models.IntegerField(default=0)
    first_slot = models.IntegerField(null=True)
    end_slot = models.IntegerField(null=True)
    measured_end_slot = models.IntegerField(null=True)  # estimates aside
    registers_end_slot = models.IntegerField(null=True)
    tail = models.BinaryField(db_default=b"")  # see `store.tails`

    def __str__(self) -> str:
        return f"{self.point_id} {self.direction}"


class PackedDay(models.Model):
    """One channel's local day, in the form of `store.packing`."""

    # Unchecked, since a check per row is costly and channels are never deleted.
    channel = models.ForeignKey(
        Channel, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+"
    )
    day = models.DateField()
    amounts = models.BinaryField()
    marks = models.BinaryField()
    stamps = models.BinaryField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.channel} on {self.day}"


class Day(PackedDay):
    """A channel's last day goes on in its tail, so read days through `queries`."""

    pk = models.CompositePrimaryKey("channel", "day")
    first_version = models.IntegerField()
    # The highest value that is neither an estimate nor coarse, if there is one.
    peak = models.IntegerField(null=True)


class Revision(PackedDay):
    """A day as it was before a change. Adding to the end of a channel leaves none."""

    pk = models.CompositePrimaryKey("channel", "day", "replaced_by_version")
    replaced_by_version = models.IntegerField()
    replaced_at = models.DateTimeField()


class Retention(models.Model):
    """One row, once old readings are let go. Both days are the first of a month."""

    closed_before = models.DateField(default=CALENDAR.start)  # earlier days no longer change
    dropped_before = models.DateField(default=CALENDAR.start)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Readings from {self.dropped_before}"


class Edit(models.Model):
    """Who changed readings by hand, and why."""

    channel = models.ForeignKey(Channel, models.PROTECT, related_name="edits")
    starts_at = models.DateTimeField()
    ends_at = models.DateTimeField()
    change = models.TextField()
    reason = models.TextField()
    made_by = models.CharField(max_length=150)
    made_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.change
