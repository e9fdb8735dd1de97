"""A page that was opened before somebody else's change overwrites nothing, and loses nothing.

A page carries the stored values that it shows: its forms' `initial`, and any `facts` in its
context. When it is sent, it is first made afresh. If those values differ by then, the fresh page
is the answer, with what was typed laid over it and a message that names each change.
"""

from collections.abc import Callable, Iterator
from copy import copy
from typing import Any

from django import forms
from django.contrib import messages
from django.core import signing
from django.http import HttpRequest, QueryDict
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from kestrel.core.notation import spelt_out

SEEN = "_seen"

Values = dict[str, list[str]]
Context = dict[str, Any]


def guard_against_staleness(
    request: HttpRequest, view: Callable[[HttpRequest], HttpResponseBase]
) -> HttpResponseBase:
    """Answers with the view, whose template includes `kestrel/seen.html` in its form."""
    seen = request.POST.get(SEEN, "")
    if seen and (outdated := _answer_if_stale(request, view, seen)):
        return outdated
    response = view(request)
    if context := _context_of(response):
        context["seen"] = seen if request.method == "POST" else _packed(_state(context))
    return response


def _answer_if_stale(
    request: HttpRequest, view: Callable[[HttpRequest], HttpResponseBase], seen: str
) -> HttpResponseBase | None:
    looking = copy(request)
    looking.method, looking.POST = "GET", QueryDict()
    fresh = view(looking)
    if not (context := _context_of(fresh)):
        return None
    now = _state(context)
    try:
        then = signing.loads(seen, salt=SEEN)
    except signing.BadSignature:  # The secret key is new, so all that differs counts as typed.
        then = {"form": {}, "rows": {}, "facts": {}}
    if then == now:
        return None
    changes = "; ".join(_changes(context, then, now))
    text = _(
        "Nothing is saved yet, because this changed after you opened the page: %(changes)s. "
        "What you typed is kept. Check it, and send it again."
    )
    messages.warning(request, text % {"changes": spelt_out(changes)})
    if form := _form_of(context):
        _lay_over(form, _typed(form, request.POST, then["form"]))
        vars(form).pop("consequence", None)  # It was for the fresh page's own values.
    for formset in _formsets_of(context):
        _lay_rows_over(formset, request.POST, then["rows"].get(formset.prefix, []))
    context["seen"] = _packed(now)
    return fresh


def _context_of(response: HttpResponseBase) -> Context | None:
    return response.context_data if isinstance(response, TemplateResponse) else None


def _form_of(context: Context) -> forms.BaseForm | None:
    return context["adminform"].form if "adminform" in context else context.get("form")


def _formsets_of(context: Context) -> list[Any]:
    inlines = context.get("inline_admin_formsets", [])
    return [each.formset for each in inlines if each.has_change_permission]


def _state(context: Context) -> dict[str, Any]:
    form = _form_of(context)
    return {
        "form": _stored(form) if form else {},
        "rows": {
            formset.prefix: [_stored(row) for row in formset.initial_forms]
            for formset in _formsets_of(context)
        },
        "facts": context.get("facts", {}),
    }


def _packed(state: dict[str, Any]) -> str:
    return signing.dumps(state, salt=SEEN, compress=True) if any(state.values()) else ""


def _stored(form: forms.BaseForm) -> Values:
    """As a browser sends them when they are left alone."""
    return {
        field.name: _as_sent(field, form.get_initial_for_field(field.field, field.name))
        for field in form.visible_fields()
        if field.name in form.initial and not field.field.disabled
    }


def _as_sent(field: forms.BoundField, value: object) -> list[str]:
    widget: Any = getattr(field.field.widget, "widget", field.field.widget)  # The admin wraps some.
    if isinstance(widget, forms.CheckboxInput):
        return ["✓"] if value else []
    sent = widget.format_value(field.field.prepare_value(value))
    texts = sent if isinstance(sent, list) else [sent]
    return sorted("\n".join(text.splitlines()) for text in texts if text)


def _typed(form: forms.BaseForm, data: QueryDict, shown: Values) -> dict[str, Any]:
    sent = {
        field: field.field.widget.value_from_datadict(data, {}, field.html_name)
        for field in form.visible_fields()
    }
    return {
        field.name: value
        for field, value in sent.items()
        if _as_sent(field, value) != shown.get(field.name, [])
    }


def _lay_over(form: forms.BaseForm, typed: dict[str, Any]) -> None:
    form.initial = {**form.initial, **typed}


def _lay_rows_over(formset: Any, data: QueryDict, shown: list[Values]) -> None:
    """A row is known by its first field, such as its date: saving may have given it a new key."""
    total = data.get(f"{formset.prefix}-TOTAL_FORMS", "")
    present = {_first(_stored(row)): place for place, row in enumerate(formset.initial_forms)}
    edited, added = {}, []
    for place in range(min(int(total), formset.max_num) if total.isdecimal() else 0):
        sent = formset.empty_form
        sent.prefix = formset.add_prefix(place)
        before = shown[place] if place < len(shown) else {}
        typed = _typed(sent, data, before)
        if typed and _first(before) in present:
            edited[present[_first(before)]] = typed
        elif typed and "DELETE" not in typed:
            added.append(_typed(sent, data, {}))
    formset.extra += len(added)
    del formset.forms
    for place, typed in [*edited.items(), *enumerate(added, formset.initial_form_count())]:
        _lay_over(formset.forms[place], typed)


def _first(row: Values) -> str:
    return ", ".join(next(iter(row.values()), []))


def _changes(context: Context, then: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    for name, value in now["facts"].items():
        if then["facts"].get(name) != value:
            yield f"{capfirst(name)}: {then['facts'].get(name, '')} → {value}"
    if form := _form_of(context):
        yield from _differences(form, then["form"], now["form"])
    for formset in _formsets_of(context):
        old, new = (
            {_first(row): row for row in state["rows"].get(formset.prefix, [])}
            for state in (then, now)
        )
        for key in sorted(old | new):
            found = _differences(formset.empty_form, old.get(key, {}), new.get(key, {}))
            if found:
                yield f"{capfirst(formset.model._meta.verbose_name)} {key} ({', '.join(found)})"


def _differences(form: forms.BaseForm, old: Values, new: Values) -> list[str]:
    def shown(values: Values, name: str) -> str:
        return ", ".join(values.get(name, [])) or _("(empty)")

    return [
        f"{form[name].label}: {shown(old, name)} → {shown(new, name)}"
        for name in form.fields
        if old.get(name, []) != new.get(name, [])
    ]
