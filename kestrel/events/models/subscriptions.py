"""Who gets which events, and how far each has come."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from .log import StoredEvent


class Subscription(models.Model):
    name = models.TextField(unique=True)
    types = ArrayField(models.TextField())
    outside = models.BooleanField(default=False, help_text="It calls another system.")
    lane_ids = ArrayField(models.IntegerField(), default=list, help_text="One per partition.")
    began_after = models.BigIntegerField(help_text="The last event from before it existed.")
    backfilled_from = models.BigIntegerField(
        help_text="Of the events from before it existed, it has been given those from here on."
    )
    paused_at = models.DateTimeField(null=True, blank=True)
    waits_until = models.DateTimeField(
        null=True, blank=True, help_text="The other system asked to be left alone until then."
    )
    failures_in_a_row = models.PositiveIntegerField(default=0)
    last_error = models.TextField(blank=True)

    class Meta:
        verbose_name = "subscriber"

    def __str__(self) -> str:
        return self.name


class Partition(models.Model):
    """A share of a subscription's subjects. One worker has it at a time, which keeps the order."""

    id = models.AutoField(primary_key=True)
    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="lanes")
    token = models.BigIntegerField(default=0, help_text="Rises with each claim.")
    turns = models.BigIntegerField(default=0, help_text="Claims that came to an end.")
    claimed_at = models.DateTimeField(null=True)
    leased_until = models.DateTimeField(null=True)

    backoffs = models.PositiveIntegerField(default=0)
    backoff_until = models.DateTimeField(null=True)
    works_at = models.BigIntegerField(
        default=0, help_text="An event that succeeded while the ones before it were failing."
    )

    crashes = models.PositiveIntegerField(default=0, help_text="Claims in a row without an end.")
    careful_up_to = models.BigIntegerField(default=0, help_text="Up to here, batches of one.")
    suspect = models.BigIntegerField(default=0, help_text="The event in the last batch of one.")
    blamed = models.BooleanField(default=False, help_text="A crash now is the suspect's doing.")

    class Meta:
        db_table = "events_lane"  # and columns that refer to one are called `lane`

    def __str__(self) -> str:
        return f"Partition {self.pk}"


class Bundle(models.Model):
    """Events that were published together, and that one partition has yet to handle.

    Handling an event takes it out, and the last one takes the row with it.
    """

    pk = models.CompositePrimaryKey("lane", "first_event_id")
    lane = models.ForeignKey(Partition, models.CASCADE, db_constraint=False, db_index=False)
    first_event_id = models.BigIntegerField(help_text="It stays when that event is handled.")
    event_ids = ArrayField(models.BigIntegerField())
    published_at = models.DateTimeField(null=True, help_text="Empty for events from the past.")

    def __str__(self) -> str:
        return f"Events from {self.first_event_id} in partition {self.lane_id}"


class Delivery(models.Model):
    """An event that a subscriber has yet to handle: a view of the bundles, for reading."""

    pk = models.CompositePrimaryKey("lane", "event")
    lane = models.ForeignKey(Partition, models.DO_NOTHING, db_constraint=False, db_index=False)
    event = models.ForeignKey(StoredEvent, models.DO_NOTHING, db_constraint=False, db_index=False)

    class Meta:
        managed = False

    def __str__(self) -> str:
        return f"Event {self.event_id} in partition {self.lane_id}"


class Receipt(models.Model):
    """When a batch was handled. Only people read this, to see what became of an event."""

    subscription = models.ForeignKey(
        Subscription, models.CASCADE, db_constraint=False, db_index=False
    )
    event_ids = ArrayField(models.BigIntegerField())
    first_event_id = models.BigIntegerField()
    last_event_id = models.BigIntegerField()
    handled_at = models.DateTimeField(db_index=True)

    class Meta:
        indexes = [models.Index(fields=["subscription", "last_event_id"], name="receipts_by_event")]

    def __str__(self) -> str:
        return f"Events {self.first_event_id} to {self.last_event_id}"


Lane = Partition  # its name in the first release
