from django.db import models
from django.db.models import Q

from kestrel.core import notation
from kestrel.core.choices import Choices


class Question(models.Model):
    """One day of one connection, to ask the hub for until it is answered or too long ago."""

    class Reason(Choices):
        REGISTERS = "DAY", "Registers at midnight"
        INTERVALS = "INT", "Intervals"

    ean = models.CharField("EAN", max_length=18)
    day = models.DateField()
    reason = models.CharField("for", max_length=3, choices=Reason)
    due_at = models.DateTimeField("next asked at", null=True)  # none once it is answered
    times_asked = models.PositiveSmallIntegerField(db_default=0)

    class Meta:
        verbose_name = "P4 question"
        constraints = [
            models.UniqueConstraint(fields=["day", "reason", "ean"], name="one_p4_question")
        ]
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="open_p4")
        ]

    def __str__(self) -> str:
        return f"{self.get_reason_display()} of {self.ean} on {notation.day(self.day)}"


class Result(models.Model):
    """An answer of the hub, byte for byte. The hub hands each out once."""

    sha256 = models.CharField("SHA-256", max_length=64, unique=True)
    packed = models.BinaryField()
    collected_at = models.DateTimeField()
    # Counted before each reading, so that a document that kills its reader is set aside.
    attempts = models.PositiveSmallIntegerField(default=0)
    read_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    contents = models.TextField(blank=True)
    counts = models.TextField("outcome", blank=True)
    rejected = models.JSONField(default=list)
    warnings = models.JSONField(default=list)

    class Meta:
        verbose_name = "P4 result"
        indexes = [models.Index(fields=["id"], condition=Q(read_at=None), name="unread_p4")]

    def __str__(self) -> str:
        return f"P4 result {self.pk}"


class Trouble(models.Model):
    """One episode of something wrong with the link to the hub. It ends by itself."""

    class Kind(Choices):
        ASKING = "asking", "Asking fails"
        COLLECTING = "collecting", "Collecting fails"
        UNREADABLE = "unreadable", "A result cannot be read"
        SILENCE = "silence", "The hub is silent"
        CERTIFICATE = "certificate", "The certificate needs attention"

    kind = models.CharField(max_length=16, choices=Kind)
    detail = models.TextField()
    started_at = models.DateTimeField("since")
    ended_at = models.DateTimeField("until", null=True)

    class Meta:
        verbose_name = verbose_name_plural = "P4 trouble"
        constraints = [
            models.UniqueConstraint(
                fields=["kind"], condition=Q(ended_at=None), name="one_p4_trouble_of_a_kind"
            )
        ]

    def __str__(self) -> str:
        return self.get_kind_display()
