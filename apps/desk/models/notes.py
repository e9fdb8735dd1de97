from django.conf import settings
from django.db import models
from django.db.models import Q

from apps.contracts.models import Customer
from kestrel.core.choices import Choices
from kestrel.core.limits import NOTE_LENGTH
from kestrel.core.periods import DAY


class Note(models.Model):
    """With a date to answer by it is open until it is closed. Without one it is only a record."""

    class Kind(Choices):
        CALL = "call"
        NOTE = "note"
        COMPLAINT = "complaint"

    LONGEST = NOTE_LENGTH.most
    TIME_FOR_A_COMPLAINT = 14 * DAY

    customer = models.ForeignKey(Customer, models.PROTECT, related_name="notes")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.CALL)
    text = models.TextField(max_length=LONGEST)
    written_by = models.CharField(max_length=200)
    written_at = models.DateTimeField()
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        limit_choices_to={"is_staff": True, "is_active": True},
        help_text="Who is to answer it.",
    )
    answer_by = models.DateField(
        null=True,
        blank=True,
        help_text="From this day it is on the start page. Left empty, a complaint gets 14 days.",
    )
    answer = models.TextField(max_length=LONGEST, blank=True)
    closed_by = models.CharField(max_length=200, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "call, note or complaint"
        verbose_name_plural = "calls, notes and complaints"
        indexes = [
            models.Index(fields=["answer_by"], condition=Q(closed_at=None), name="notes_to_answer")
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    @property
    def is_open(self) -> bool:
        return bool(self.answer_by and not self.closed_at)
