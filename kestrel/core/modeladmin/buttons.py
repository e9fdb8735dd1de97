"""A button in the admin: it asks for a form, makes one call and shows the outcome."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from django import forms
from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.models import CHANGE, LogEntry
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from kestrel.core.forms import Consequence, agreed, rehearsing
from kestrel.core.forms.consequences import PREVIEW
from kestrel.core.modeladmin import changes
from kestrel.core.modeladmin.extensions import Forecast, Part
from kestrel.core.notation import spelt_out
from kestrel.core.refusals import Refusal

Handler = Callable[..., str | HttpResponseBase]
Place = Literal["object", "selection", "list"]
Target = Model | QuerySet[Any] | None


class DateInput(forms.DateInput):
    """The browser's own date picker."""

    input_type = "date"

    def __init__(self) -> None:
        super().__init__(format="%Y-%m-%d")


def day_field(label: str, **options: Any) -> forms.DateField:
    return forms.DateField(label=label, widget=DateInput, **options)


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=500, widget=forms.TextInput({"size": 60}))


class OptionalReasonForm(ReasonForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["reason"].required = False


@dataclass(frozen=True)
class Button(Part):
    label: str
    on: Place
    form: type[forms.Form]
    permission: str
    when: Callable[[Any], bool]
    erases: bool
    initial: Callable[[Any], dict[str, Any]]
    forecast: Forecast | None = None

    @property
    def name(self) -> str:
        return self.handler.__name__

    def is_allowed(self, page: admin.ModelAdmin[Any], request: HttpRequest) -> bool:
        options = page.opts
        return request.user.has_perm(f"{options.app_label}.{self.permission}_{options.model_name}")

    def respond(
        self, page: admin.ModelAdmin[Any], request: HttpRequest, target: Target, back: str
    ) -> HttpResponseBase:
        if not self.is_allowed(page, request):
            raise PermissionDenied
        only_looks = self.permission == "view" and not self.form.base_fields
        sent = only_looks or "_confirmed" in request.POST or PREVIEW in request.POST
        data, files = (request.POST, request.FILES) if sent else (None, None)
        form = self.form(data, files, initial=self.initial(target))
        if not sent:
            for name in form.fields.keys() & request.GET.keys():  # A link may propose values.
                form.fields[name].initial = request.GET[name]
            self._foresee_as_proposed(request, target, form)
        elif form.is_valid():
            try:
                if self._may_go_ahead(request, target, form):
                    return self._press(page, request, target, form.cleaned_data, back)
            except Refusal as refusal:
                form.add_error(None, spelt_out(refusal))
        context = page.admin_site.each_context(request) | {
            "title": self.label,
            "opts": page.opts,
            "explanation": self.handler.__doc__,
            "target": _describe(page, target),
            "form": form,
            "has_consequence": self.forecast is not None,
            "facts": changes.facts(target) if isinstance(target, Model) else {},
            "back": back,
            "carried": [
                (name, value)
                for name in ("action", "select_across", ACTION_CHECKBOX_NAME)
                for value in request.POST.getlist(name)
                if self.on == "selection"
            ],
        }
        return TemplateResponse(request, "admin/kestrel/button.html", context)

    def _may_go_ahead(self, request: HttpRequest, target: Target, form: forms.Form) -> bool:
        if self.forecast is None:
            return PREVIEW not in form.data
        return agreed(form, self._foresee(self.forecast, request, target, form.cleaned_data))

    def _foresee_as_proposed(self, request: HttpRequest, target: Target, form: forms.Form) -> None:
        if self.forecast is None:
            return
        # A reason changes nothing about the money, so the page need not wait for one.
        values = {name: form.get_initial_for_field(x, name) for name, x in form.fields.items()}
        proposed = self.form(values | {"reason": "-"})
        if proposed.is_valid():
            with suppress(Refusal):  # It is shown when the form is sent.
                agreed(form, self._foresee(self.forecast, request, target, proposed.cleaned_data))

    def _foresee(
        self, forecast: Forecast, request: HttpRequest, target: Target, values: dict[str, Any]
    ) -> Consequence:
        with rehearsing(request) as unheard:
            act = partial(self._call, unheard, copy(target), values)
            consequence: Consequence = forecast.handler(unheard, target, act, **values)
        return consequence

    def _call(self, request: HttpRequest, target: Target, values: dict[str, Any]) -> Any:
        return self.handler(request, *([] if target is None else [target]), **values)

    def _press(
        self,
        page: admin.ModelAdmin[Any],
        request: HttpRequest,
        target: Target,
        values: dict[str, Any],
        back: str,
    ) -> HttpResponseBase:
        described = _describe(page, target)
        row = target if isinstance(target, Model) else None
        before = changes.snapshot(row) if row else {}
        outcome: str | HttpResponseBase = self._call(request, target, values)
        if row and self.erases:
            described, before = str(row.pk), changes.snapshot(row)
        if self.permission != "view":
            changed = changes.differences(before, changes.snapshot(row)) if row else []
            said = [outcome] if isinstance(outcome, str) else []
            LogEntry.objects.create(
                user=request.user,  # type: ignore[misc]
                content_type=admin.options.get_content_type_for_model(page.model),
                object_id=str(row.pk) if row else None,
                object_repr=(described or str(page.opts.verbose_name_plural))[:200],
                action_flag=CHANGE,
                change_message="\n".join([self.label, *changes.entered(values), *changed, *said]),
            )
            request.META[changes.CHANGED] = row
        if not isinstance(outcome, str):
            return outcome
        page.message_user(request, spelt_out(outcome))
        return redirect(back)


def _describe(page: admin.ModelAdmin[Any], target: Target) -> str:
    if not isinstance(target, QuerySet):
        return str(target or "")
    shown = ", ".join(map(str, target[:5]))
    count = target.count()
    return shown if count <= 5 else f"{count} {page.opts.verbose_name_plural}: {shown}, …"


def button(
    label: str,
    *,
    on: Place = "object",
    form: type[forms.Form] = forms.Form,
    permission: str = "change",
    when: Callable[[Any], bool] = lambda row: True,
    erases: bool = False,
    initial: Callable[[Any], dict[str, Any]] = lambda target: {},
) -> Callable[[Handler], Button]:
    """Turns a method of a `KestrelAdmin` or an `Extension` into a button.

    The method gets the request; then the row (on an "object"), a queryset (on a "selection") or
    nothing (on the "list"); then the form's values by keyword. It returns a message or a response.
    Its docstring is shown above the form, and a refusal inside it. With the permission "view" it
    must change nothing: it is not logged, and without a form it asks for no confirmation.
    With `erases`, the log has the row's key and none of its former values. `initial` gives the
    form's first values for a target.
    """
    return lambda handler: Button(handler, label, on, form, permission, when, erases, initial)
