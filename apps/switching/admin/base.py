"""What the market's pages share: forms that fill in the API's own, and the practice label."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

from django import forms
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.utils.text import capfirst
from pydantic import ValidationError
from pydantic.alias_generators import to_snake

from apps.switching import queries
from kestrel.core.modeladmin import ReadOnlyAdmin, panel
from kestrel.core.schema import Schema

Row = TypeVar("Row", bound=Model)


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in ("", None)}


class MessageForm(forms.Form):
    """Held to the rules of `schema`, with each error beside its field."""

    schema: ClassVar[type[Schema]]
    fixed: ClassVar[Mapping[str, str]] = {}

    def clean(self) -> dict[str, Any]:
        values = given(self.cleaned_data) | dict(self.fixed)
        try:
            if not self.errors:
                self.schema.model_validate(values)
        except ValidationError as error:
            for each in error.errors():
                name = to_snake(str(each["loc"][0])) if each["loc"] else None
                message = f"{each['msg'].removeprefix('Value error, ')}."
                self.add_error(name if name in self.fields else None, message)
        return values


def master_data_fields() -> dict[str, forms.Field]:
    return {
        "grid_operator": forms.CharField(required=False, help_text="As in your grid fees."),
        "capacity": forms.CharField(required=False, help_text="Such as 3x25A or G4."),
        "meter": forms.CharField(label="Meter number", required=False),
        "expected_yearly_use": forms.IntegerField(required=False, help_text="In kWh or m³."),
        "expected_yearly_export": forms.IntegerField(required=False, help_text="In kWh."),
    }


class WithMasterData(MessageForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields |= master_data_fields()


class MarketAdmin(ReadOnlyAdmin[Row]):
    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        name = capfirst(self.opts.verbose_name_plural)
        label = {"title": f"{name} (practice market)"} if queries.is_practice() else {}
        return super().changelist_view(request, label | (extra_context or {}))

    @panel("admin/switching/practice.html")
    def practice(self, request: HttpRequest, row: Row) -> dict[str, Any] | None:
        return {} if queries.is_practice() else None
