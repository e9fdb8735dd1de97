"""What all processes share about how things are running."""

from django.contrib.postgres.fields import ArrayField
from django.db import models


class Heartbeat(models.Model):
    """One row. The sweep passes through beat, the broker and a worker, so it vouches for all."""

    swept_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Swept at {self.swept_at}"


class PeriodicTask(models.Model):
    name = models.TextField(primary_key=True)
    due_at = models.DateTimeField()
    succeeded_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name


class Increment(models.Model):
    """Part of a counter. Counting adds a row, so that no transaction waits for another's count."""

    name = models.TextField()
    labels = ArrayField(models.TextField())
    value = models.FloatField()

    class Meta:
        db_table = "events_tally"

    def __str__(self) -> str:
        return self.name


Tally = Increment  # its name in the first release
