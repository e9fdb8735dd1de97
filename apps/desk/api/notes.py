from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Query, Router, Status

from apps.desk import operations, queries
from apps.desk.models import Note
from apps.desk.schemas import AnswerIn, NoteChange, NoteIn, NoteOut
from kestrel.core.paging import Page, Paging

router = Router(tags=["Notes"], by_alias=True)


@router.post("/customers/{id}/notes", response={201: NoteOut})
def add_note(request: HttpRequest, id: str, body: NoteIn) -> Status[NoteOut]:
    """A call, a note or a complaint."""
    return Status(201, NoteOut.of(operations.add_note(id, body, now=timezone.now())))


@router.get("/notes", response=Page[NoteOut])
def list_notes(
    request: HttpRequest, paging: Query[Paging], customer: str | None = None, due: bool = False
) -> Page[NoteOut]:
    """With `due`, the open ones that are to be answered by today."""
    found = queries.due_notes(timezone.localdate()) if due else Note.objects.all()
    found = found.filter(customer=customer) if customer else found
    return paging.page(found.select_related("owner"), NoteOut.of)


@router.patch("/notes/{id}", response=NoteOut)
def change_note(request: HttpRequest, id: int, body: NoteChange) -> NoteOut:
    note = get_object_or_404(Note, pk=id)
    return NoteOut.of(operations.change_note(note, body, today=timezone.localdate()))


@router.post("/notes/{id}/close", response=NoteOut)
def close_note(request: HttpRequest, id: int, body: AnswerIn) -> NoteOut:
    note = get_object_or_404(Note, pk=id)
    return NoteOut.of(operations.close_note(note, body, now=timezone.now()))
