from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import quote
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.text import Truncator

from apps.contracts.admin.base import WIDGETS, filled_in
from apps.desk import operations, queries
from apps.desk.models import Note
from apps.desk.schemas import AnswerIn, NoteChange, NoteIn
from kestrel.core.modeladmin import KestrelAdmin, button


class AnswerForm(forms.Form):
    answer = forms.CharField(max_length=Note.LONGEST, widget=forms.Textarea({"rows": 5}))


class WaitingFilter(admin.SimpleListFilter):
    title = parameter_name = "waiting"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        return [("open", "Open"), ("due", "Due"), ("mine", "Open, and mine")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Note]) -> QuerySet[Note]:
        found = {
            "open": queries.open_notes(),
            "due": queries.due_notes(timezone.localdate()),
            "mine": queries.open_notes().filter(owner=request.user.pk),
        }.get(self.value() or "")
        return queryset if found is None else queryset & found


@admin.register(Note)
class NoteAdmin(KestrelAdmin[Note]):
    list_display = ["about", "kind", "customer", "written_at", "owner", "answer_by", "closed_at"]
    list_filter = [WaitingFilter, "kind", ("owner", admin.RelatedOnlyFieldListFilter)]
    list_select_related = ["customer", "owner"]
    search_fields = ["customer__id__exact"]
    autocomplete_fields = ["customer"]
    radio_fields = {"kind": admin.HORIZONTAL}
    formfield_overrides = WIDGETS

    def get_ordering(self, request: HttpRequest) -> Any:
        return [F("answer_by").asc()] if "waiting" in request.GET else ["-pk"]

    def get_fields(self, request: HttpRequest, obj: Note | None = None) -> list[Any]:
        written = ["written_by", "written_at"] if obj else []
        answered = ["answer", "closed_by", "closed_at"] if obj and obj.answer else []
        return ["customer", "kind", "text", *written, "owner", "answer_by", *answered]

    def get_readonly_fields(self, request: HttpRequest, obj: Note | None = None) -> list[str]:
        is_open = obj and not obj.closed_at
        to_change = ["owner", "answer_by"] if is_open else []
        return [x for x in self.get_fields(request, obj) if x not in to_change] if obj else []

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"owner": request.user.pk, **super().get_changeform_initial_data(request)}

    def about(self, note: Note) -> str:
        return Truncator(note.text).chars(70)

    def save_model(self, request: HttpRequest, obj: Note, form: Any, change: bool) -> None:
        values = form.cleaned_data | {"by": request.user.get_username()}
        if values.get("owner"):
            values["owner"] = values["owner"].username
        if change:
            operations.change_note(obj, filled_in(NoteChange, values), today=timezone.localdate())
        else:
            note = filled_in(NoteIn, values)
            obj.pk = operations.add_note(obj.customer_id, note, now=timezone.now()).pk

    def response_post_save_add(self, request: HttpRequest, obj: Note) -> HttpResponse:  # type: ignore[override]
        return redirect("admin:contracts_customer_change", quote(obj.customer_id))

    @button("Answer and close", form=AnswerForm, when=lambda note: note.is_open)
    def close(self, request: HttpRequest, note: Note, answer: str) -> str:
        """Note what the customer was told. Nothing is sent to them from here."""
        form = filled_in(AnswerIn, {"answer": answer, "by": request.user.get_username()})
        return f"{operations.close_note(note, form, now=timezone.now())} is closed."

    @button("Reopen", when=lambda note: bool(note.closed_at))
    def reopen(self, request: HttpRequest, note: Note) -> str:
        return f"{operations.reopen_note(note)} is open again."
