"""Admin pages fill in the API's own forms, so both are held to the same rules."""

from collections.abc import Mapping
from typing import Any, TypeVar

from django import forms
from django.contrib import admin
from django.db import models
from django.http import HttpRequest
from pydantic import ValidationError
from pydantic.alias_generators import to_snake

from apps.contracts.models import Contract
from apps.contracts.schemas import Address
from kestrel.core.modeladmin import DateInput, KestrelAdmin, ReadOnlyInline
from kestrel.core.refusals import Refusal
from kestrel.core.schema import Schema

Form = TypeVar("Form", bound=Schema)
Row = TypeVar("Row", bound=models.Model)

ADDRESS = tuple(Address.model_fields)
WIDGETS: Any = {
    models.DateField: {"widget": DateInput},
    models.TimeField: {"widget": forms.TimeInput({"type": "time", "step": 900}, "%H:%M")},
    # Narrow enough for all of a price's rates to fit on one line.
    models.DecimalField: {"widget": forms.NumberInput({"style": "width: 7em"})},
}


class InvalidEntry(Refusal):
    pass


def filled_in(form: type[Form], values: Mapping[str, Any]) -> Form:
    """From the values that it knows. An empty one is None, or else the field's default."""
    values = {k: v.pk if isinstance(v, models.Model) else v for k, v in values.items()}
    if any(values.get(name) for name in ADDRESS):
        values["address"] = {name: values[name] for name in ADDRESS}
    elif "street" in values:
        values["address"] = None
    known = {
        name: None if values[name] == "" and field.default is None else values[name]
        for name, field in form.model_fields.items()
        if name in values and not (values[name] == "" and field.default_factory)
    }
    try:
        return form.model_validate(known)
    except ValidationError as error:
        raise InvalidEntry(" ".join(_sentence(each) for each in error.errors())) from None


def _sentence(error: Mapping[str, Any]) -> str:
    names = [to_snake(part).replace("_", " ") for part in error["loc"] if isinstance(part, str)]
    detail = error["msg"].removeprefix("Value error, ")
    return f"{names[-1].capitalize()}: {detail}." if names else f"{detail}."


class OperatedAdmin(KestrelAdmin[Row]):
    """Hands the page's values to `add` or `change`, with each inline's rows as a list."""

    formfield_overrides = WIDGETS
    fixed_once_added: tuple[str, ...] = ()

    def add(self, values: dict[str, Any]) -> Row:
        raise NotImplementedError

    def change(self, row: Row, values: dict[str, Any]) -> None:
        raise NotImplementedError

    def get_readonly_fields(self, request: HttpRequest, obj: Row | None = None) -> list[str]:
        return [*super().get_readonly_fields(request, obj), *(self.fixed_once_added if obj else ())]

    def get_inlines(self, request: HttpRequest, obj: Row | None = None) -> list[Any]:
        return [each for each in self.inlines if obj or issubclass(each, TimelineInline)]

    def save_model(self, request: HttpRequest, obj: Row, form: Any, change: bool) -> None:
        """Nothing yet: the inlines come with `save_related`."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        values = form.cleaned_data | {
            formset.prefix: [
                {name: row[name] for name in formset.form.base_fields}
                for row in formset.cleaned_data
                if row and not row["DELETE"]
            ]
            for formset in formsets
            if formset.can_delete
        }
        if change:
            self.change(form.instance, values)
        else:
            form.instance.pk = self.add(values).pk


class TimelineInline(admin.TabularInline[Any, Any]):
    """Dated rows, which whoever may change the page may change."""

    extra = 1
    formfield_overrides = WIDGETS

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.admin_site.get_model_admin(self.parent_model).has_change_permission(request)

    has_add_permission = has_delete_permission = has_change_permission


class ContractInline(ReadOnlyInline):
    model = Contract
    fields = ("customer", "connection", "product", "starts_on", "ends_on", "instalment")
    ordering = ("-starts_on",)
    show_change_link = True

    def get_queryset(self, request: HttpRequest) -> models.QuerySet[Contract]:
        return super().get_queryset(request).select_related("customer", "connection", "product")
