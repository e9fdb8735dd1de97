from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone
from django.utils.text import capfirst
from pydantic import ValidationError

from apps.metering.files import operations
from apps.metering.files.models import SavedLayout
from apps.metering.files.schemas import LayoutForm
from kestrel.core.modeladmin import KestrelAdmin
from kestrel.core.refusals import Refusal


class InvalidLayout(Refusal):
    pass


def layout_form(name: str, definition: object) -> LayoutForm:
    if not isinstance(definition, Mapping):
        raise InvalidLayout('A definition is an object, such as {"kind": ..., "columns": {...}}.')
    try:
        return LayoutForm.model_validate({**definition, "name": name})
    except ValidationError as error:
        first = error.errors()[0]
        words = [*map(str, first["loc"][:1]), first["msg"].removeprefix("Value error, ")]
        raise InvalidLayout(f"{capfirst(': '.join(words))}.") from None


@admin.register(SavedLayout)
class SavedLayoutAdmin(KestrelAdmin[SavedLayout]):
    list_display = ["name", "holds", "headings", "changed_at"]
    search_fields = ["name"]
    ordering = ["name"]
    actions = None

    def has_delete_permission(self, request: HttpRequest, obj: SavedLayout | None = None) -> bool:
        return request.user.has_perm("meter_files.delete_savedlayout")

    def holds(self, saved: SavedLayout) -> str:
        return str(capfirst(saved.definition["kind"]))

    def headings(self, saved: SavedLayout) -> str:
        form = layout_form(saved.name, saved.definition)
        return ", ".join(form.headings(column)[0] for column in form.columns)

    def save_model(
        self, request: HttpRequest, obj: SavedLayout, form: forms.ModelForm[Any], change: bool
    ) -> None:
        operations.save_layout(layout_form(obj.name, obj.definition), obj, now=timezone.now())

    def delete_model(self, request: HttpRequest, obj: SavedLayout) -> None:
        operations.delete_layout(obj)
