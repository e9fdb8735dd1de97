"""The staff log's wording: which values a change replaced, and with what."""

from collections.abc import Mapping
from typing import Any

from django.db.models import BinaryField, JSONField, Model, QuerySet
from django.forms import BaseForm, BaseFormSet

LONGEST_VALUE = 200
SECRET_WORDS = ("password", "secret", "digest")
# In `request.META` once the request has changed something, with the row if there is one.
CHANGED = "kestrel.changed"


def snapshot(row: Model) -> dict[str, object]:
    """The row as it is stored now; empty once it has been deleted."""
    return type(row)._base_manager.filter(pk=row.pk).values().first() or {}


def facts(row: Model) -> dict[str, str]:
    """What staff could have changed about the row, by the names that they know."""
    return {
        str(field.verbose_name): _shown(field.name, field.value_from_object(row))
        for field in row._meta.fields
        if field.editable and not isinstance(field, BinaryField | JSONField)
    }


def differences(before: Mapping[str, object], after: Mapping[str, object]) -> list[str]:
    return [
        f"{name}: {_shown(name, before.get(name))} → {_shown(name, value)}"
        for name, value in after.items()
        if value != before.get(name)
    ]


def entered(values: Mapping[str, object]) -> list[str]:
    return [f"{name}: {_shown(name, value)}" for name, value in values.items()]


def of_form(form: BaseForm) -> list[str]:
    return differences(form.initial, {name: form.cleaned_data[name] for name in form.changed_data})


def of_formset(formset: BaseFormSet[Any]) -> list[str]:
    return [
        f"{form.instance} ({', '.join(of_form(form))})" for form in formset if form.has_changed()
    ]


def _shown(name: str, value: object) -> str:
    if any(word in name for word in SECRET_WORDS):
        return "(hidden)"
    if isinstance(value, list | QuerySet):
        value = ", ".join(map(str, value))
    return "(empty)" if value is None or value == "" else str(value)[:LONGEST_VALUE]
