from datetime import date

from django.db.models import QuerySet

from apps.desk.models import Note


def open_notes() -> QuerySet[Note]:
    return Note.objects.filter(closed_at=None, answer_by__isnull=False)


def due_notes(today: date) -> QuerySet[Note]:
    return open_notes().filter(answer_by__lte=today)
