"""Calls, notes and complaints. What was written stays as it is."""

from datetime import date, datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from apps.contracts import operations as contracts
from apps.desk.models import Note
from apps.desk.schemas import AnswerIn, NoteChange, NoteIn
from kestrel.core.refusals import Conflict, Refusal


class UnknownOwner(Refusal):
    pass


class BadDateToAnswer(Refusal):
    pass


class NoteClosed(Conflict):
    pass


@transaction.atomic
def add_note(customer_id: str, form: NoteIn, *, now: datetime) -> Note:
    customer, today = contracts.lock_customer_to_change(customer_id), timezone.localdate(now)
    note = Note(customer=customer, kind=form.kind, text=form.text, owner=_staff(form.owner))
    note.written_by, note.written_at = form.by, now
    is_complaint = form.kind == Note.Kind.COMPLAINT
    usual = today + Note.TIME_FOR_A_COMPLAINT if is_complaint else None
    _set_date(note, form.answer_by or usual, today)
    note.save()
    return note


@transaction.atomic
def change_note(note: Note, change: NoteChange, *, today: date) -> Note:
    _lock_unless_closed(note)
    if "owner" in change.model_fields_set:
        note.owner = _staff(change.owner)
    if "answer_by" in change.model_fields_set and change.answer_by != note.answer_by:
        _set_date(note, change.answer_by, today)
    note.save()
    return note


@transaction.atomic
def close_note(note: Note, form: AnswerIn, *, now: datetime) -> Note:
    _lock_unless_closed(note)
    note.answer = f"{note.answer}\n\n{form.answer}".strip()
    note.closed_by, note.closed_at = form.by, now
    note.save()
    return note


@transaction.atomic
def reopen_note(note: Note) -> Note:
    """Its answer stays, and the next one is added to it."""
    contracts.lock_customer_to_change(note.customer_id)
    note.closed_by, note.closed_at = "", None
    note.save(update_fields=["closed_by", "closed_at"])
    return note


def _lock_unless_closed(note: Note) -> None:
    contracts.lock_customer_to_change(note.customer_id)
    note.refresh_from_db()
    if note.closed_at:
        raise NoteClosed(f"{note} has been closed by {note.closed_by}.")


def _set_date(note: Note, answer_by: date | None, today: date) -> None:
    if answer_by and answer_by < today:
        raise BadDateToAnswer(f"The date to answer by, {answer_by}, has passed.")
    if not answer_by and note.kind == Note.Kind.COMPLAINT:
        raise BadDateToAnswer("A complaint needs a date to answer by.")
    note.answer_by = answer_by


def _staff(username: str | None) -> User | None:
    found = User.objects.filter(username=username, is_staff=True, is_active=True).first()
    if username and not found:
        raise UnknownOwner(f"No member of staff is called {username}.")
    return found
