"""Notices that go by post."""

from datetime import datetime

from django.db.models import QuerySet

from apps.billing.collection.models import Letter
from apps.billing.collection.queries.notices import letters_to_post


def mark_posted(letters: QuerySet[Letter], *, now: datetime) -> int:
    """From now on each counts as a notice: its debit, or the next reminder, can follow."""
    waiting = letters_to_post().filter(pk__in=list(letters.values_list("pk", flat=True)))
    return waiting.update(status=Letter.Status.POSTED, sent_at=now)
