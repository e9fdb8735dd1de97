"""What has happened."""

import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import BrinIndex, GinIndex
from django.db import models

from kestrel.events.messages import Envelope


class StoredEvent(models.Model):
    """Its table is partitioned by day: see `operations.days`."""

    published_at = models.DateTimeField()
    schema_version = models.PositiveSmallIntegerField()
    type = models.TextField()
    subject = models.TextField(db_collation="C")
    correlation_id = models.TextField(db_collation="C")
    causation_id = models.UUIDField(null=True)
    traceparent = models.TextField(null=True)  # noqa: DJ001
    data = models.BinaryField(help_text="JSON, as it goes out.")

    class Meta:
        verbose_name = "event"
        indexes = [models.Index(fields=["subject"], name="events_by_subject")]
        triggers = [pgtrigger.Protect(name="events_never_change", operation=pgtrigger.Update)]

    def __str__(self) -> str:
        return f"{self.type} {self.subject}"

    @property
    def envelope(self) -> Envelope:
        return Envelope(self.pk, *(getattr(self, name) for name in Envelope.__struct_fields__[1:]))


class FeedEntry(models.Model):
    """The events of one call to `publish`. It gets its place in the feed after the commit."""

    event_ids = ArrayField(models.BigIntegerField())
    published_at = models.DateTimeField()
    # Indexed here, once for an upload, and not for each of its events.
    correlation_ids = ArrayField(models.TextField(), db_default=[])
    position = models.BigIntegerField(null=True, unique=True)
    # Random, and part of a cursor: a position that a restore hands out again gets another.
    stamp = models.IntegerField(null=True)
    pruned = models.BooleanField(db_default=False)

    class Meta:
        indexes = [
            models.Index(fields=["position"], condition=models.Q(pruned=True), name="feed_pruned"),
            models.Index(
                models.F("event_ids__0"), condition=models.Q(pruned=False), name="feed_by_event"
            ),
            GinIndex(fields=["correlation_ids"], name="feed_by_correlation"),
        ]

    def __str__(self) -> str:
        return f"Feed entry {self.position}"


class SeenCloudEvent(models.Model):
    digest = models.UUIDField(primary_key=True, help_text="Of its source and id.")
    seen_at = models.DateTimeField()

    class Meta:
        indexes = [BrinIndex(fields=["seen_at"], name="seen_by_age", autosummarize=True)]

    def __str__(self) -> str:
        return str(self.digest)
