"""Events that a subscriber could not handle."""

from django.db import models

from .log import StoredEvent
from .subscriptions import Partition


class ParkedSubject(models.Model):
    """A subject that waits behind a failed event. With no retry to come, it is a dead letter."""

    lane = models.ForeignKey(Partition, models.CASCADE, db_index=False)
    subject = models.TextField(db_collation="C")
    event = models.ForeignKey(StoredEvent, models.DO_NOTHING, db_constraint=False, db_index=False)
    attempts = models.PositiveIntegerField(default=0)
    failed_at = models.DateTimeField()
    retry_at = models.DateTimeField(null=True)
    error = models.TextField()
    traceback = models.TextField()

    class Meta:
        verbose_name = "failed event"
        constraints = [models.UniqueConstraint(fields=["lane", "subject"], name="parked_once")]
        indexes = [models.Index(fields=["lane", "retry_at"], name="parked_by_retry")]

    def __str__(self) -> str:
        return self.subject

    @property
    def is_dead(self) -> bool:
        return self.retry_at is None


class HeldDelivery(models.Model):
    """A delivery of a parked subject, kept out of its partition so that it is in nobody's way."""

    pk = models.CompositePrimaryKey("parked", "event")
    parked = models.ForeignKey(ParkedSubject, models.CASCADE, db_index=False, related_name="held")
    event = models.ForeignKey(StoredEvent, models.DO_NOTHING, db_constraint=False)

    def __str__(self) -> str:
        return f"Held event {self.event_id}"


class Skip(models.Model):
    """Staff decided that a subscriber goes without an event. This outlives the event."""

    subscriber = models.TextField()
    event_number = models.BigIntegerField(db_index=True)
    subject = models.TextField()
    cloud_event = models.TextField("CloudEvent")
    error = models.TextField()
    reason = models.TextField()
    skipped_by = models.TextField()
    skipped_at = models.DateTimeField()

    class Meta:
        verbose_name = "skipped event"
        constraints = [
            models.CheckConstraint(condition=~models.Q(reason=""), name="a_skip_has_a_reason")
        ]

    def __str__(self) -> str:
        return f"{self.subject} for {self.subscriber}"
