import uuid

from django.db import models
from django.db.models import Q

from kestrel.core.choices import Choices


class Saga(models.Model):
    """One run of a process. It changes only under its own lock, which is taken before any other."""

    class Status(Choices):
        RUNNING = "running"
        COMPLETED = "completed"
        COMPENSATING = "compensating"
        CANCELED = "canceled"
        STUCK = "stuck"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    process = models.CharField(max_length=64)
    status = models.CharField(max_length=16, choices=Status, default=Status.RUNNING)
    reason = models.TextField(blank=True, help_text="Why it did not complete.")
    position = models.SmallIntegerField(default=0, help_text="The step that it is at, from 0.")
    created_at = models.DateTimeField()
    due_at = models.DateTimeField(
        null=True, blank=True, help_text="When it next starts, repeats or gives up on a step."
    )
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="sagas_due"),
            models.Index(fields=["created_at"], condition=Q(status="stuck"), name="sagas_stuck"),
        ]

    def __str__(self) -> str:
        return f"{self.process.replace('_', ' ').capitalize()} {self.id}"


class Action(models.Model):
    """A step or its compensation, from the first command to the last reply."""

    class State(models.TextChoices):
        SENT = "sent"
        WAITING = "waiting"
        DONE = "done"
        REFUSED = "refused"
        TIMED_OUT = "timed_out"
        ABANDONED = "abandoned"
        DONE_LATE = "done_late"

    saga = models.ForeignKey(Saga, models.CASCADE, related_name="actions")
    position = models.SmallIntegerField()
    is_compensation = models.BooleanField()
    command = models.CharField(max_length=100)
    state = models.CharField(max_length=16, choices=State, default=State.SENT)
    detail = models.TextField(blank=True)
    attempts = models.PositiveIntegerField(default=0)
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["saga"], condition=Q(finished_at=None), name="one_action_at_a_time"
            )
        ]

    def __str__(self) -> str:
        return self.command.replace("_", " ").capitalize()
