from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NoReturn, TypeVar

from django.contrib import admin, messages
from django.contrib.admin.utils import quote, unquote
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connection, transaction
from django.db.models import Model, QuerySet
from django.forms import Media, ModelForm
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.text import capfirst

from kestrel.core.forms import Consequence, guard_against_staleness, rehearsing
from kestrel.core.modeladmin import changes
from kestrel.core.modeladmin.buttons import Button, Place
from kestrel.core.modeladmin.extensions import EXTENSIONS, Extension, Forecast, Panel, parts_of
from kestrel.core.notation import spelt_out
from kestrel.core.refusals import Refusal

Row = TypeVar("Row", bound=Model)

REFUSAL = "kestrel.refusal"
CONSEQUENCE = "kestrel.consequence"


class _NotSaved(Exception):
    """The page will say why by itself."""


def _saved_by(view: Callable[[HttpRequest], object], request: HttpRequest) -> Model:
    request.META.pop(changes.CHANGED, None)
    view(request)
    if not (row := request.META.get(changes.CHANGED)):
        raise _NotSaved
    saved: Model = type(row)._base_manager.get(pk=row.pk)
    return saved


def link_to(row: Model, text: object = None) -> str:
    """A link to the row's page in the admin."""
    url = reverse(
        f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[quote(row.pk)]
    )
    return format_html('<a href="{}">{}</a>', url, text or row)


class KestrelAdmin(admin.ModelAdmin[Row]):
    """Call an operation in `save_model`: its refusal comes back as an error on the form.

    Methods marked with `button` get their place on the page. Nothing can be deleted, unless a
    subclass says so.
    """

    change_form_template = "admin/kestrel/change_form.html"
    change_list_template = "admin/kestrel/change_list.html"
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50

    def has_delete_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return False

    def why_locked(self, row: Row) -> str:
        """A reason makes the row's page read-only and takes away the buttons that change it."""
        return ""

    def has_change_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return super().has_change_permission(request, obj) and not (obj and self.why_locked(obj))

    @cached_property
    def extensions(self) -> list[Extension]:
        return [extension(self) for extension in EXTENSIONS[self.model]]

    @property
    def media(self) -> Media:
        return sum((each.media for each in self.extensions), super().media)

    def get_list_display(self, request: HttpRequest) -> Any:
        added = [column for each in self.extensions for column in each.columns(request)]
        return [*super().get_list_display(request), *added]

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Row], search_term: str
    ) -> tuple[QuerySet[Row], bool]:
        text = search_term.strip()
        if not (found := [rows for each in self.extensions if text for rows in each.find(text)]):
            return super().get_search_results(request, queryset, search_term)
        own, _ = super().get_search_results(request, self.model._base_manager.all(), text)
        first, *others = (rows.order_by().values("pk") for rows in [own, *found])
        return queryset.filter(pk__in=first.union(*others)), False

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        page = super().get_changelist_instance(request)
        for extension in self.extensions:
            extension.look_up(page.result_list)
        return page

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> Any:
        def view(asked: HttpRequest) -> HttpResponse:
            return self._save_or_show(asked, object_id, *args, **kwargs)

        if object_id is None:
            return view(request)
        # Django's own link beside a foreign key leaves out the quoting that its pages expect.
        if unquote(object_id) != object_id and not self.get_object(request, unquote(object_id)):
            object_id = quote(object_id)
        with transaction.atomic():
            if request.method == "POST":  # Of two who save at once, the second sees the first.
                with connection.cursor() as cursor:
                    cursor.execute(
                        "SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [request.path]
                    )
                row = self.get_object(request, unquote(object_id))
                if row and (answer := self._refuse_if_locked(request, row)):
                    return answer
            return guard_against_staleness(request, view)

    def _refuse_if_locked(self, request: HttpRequest, row: Row) -> HttpResponse | None:
        if not (self.has_view_permission(request, row) and (reason := self.why_locked(row))):
            return None
        self.message_user(request, f"Nothing is saved. {reason}", messages.ERROR)
        return redirect(self._url("change", quote(row.pk)))

    def _save_or_show(
        self, request: HttpRequest, object_id: str | None, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        django_view = super().changeform_view

        def view(asked: HttpRequest) -> HttpResponse:
            return django_view(asked, object_id, *args, **kwargs)

        try:
            if request.method == "POST":
                self._ask_first(request, object_id, view)
            response = view(request)
        except Refusal as refusal:
            # The save has been rolled back. Go round again, with a form that fails to validate.
            request.META[REFUSAL] = spelt_out(refusal)
            return view(request)
        consequence = request.META.get(CONSEQUENCE)
        if changes.CHANGED in request.META and consequence and consequence.text:
            level = messages.WARNING if consequence.unusual else messages.INFO
            self.message_user(request, consequence.text, level)
        return response

    def _ask_first(
        self, request: HttpRequest, object_id: str | None, view: Callable[[HttpRequest], object]
    ) -> None:
        if forecast := self._forecast("save" if object_id else "add"):
            row = self.get_object(request, unquote(object_id)) if object_id else None
            with suppress(_NotSaved), rehearsing(request) as unheard:
                if object_id and not (row and self.has_change_permission(request, row)):
                    raise _NotSaved
                act = partial(_saved_by, view, unheard)
                request.META[CONSEQUENCE] = forecast.handler(unheard, row, act)
        consequence = request.META.get(CONSEQUENCE, Consequence(""))
        if not consequence.is_agreed_in(request.POST):
            raise Refusal(
                "Nothing is saved yet. Check what this will cause, under the Save button."
            )

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """The page that asks before deleting a row also says what that will cause."""
        listed, *others = super().get_deleted_objects(objs, request)
        if forecast := self._forecast("delete"):
            with rehearsing(request) as unheard:
                act = partial(self.delete_model, unheard, copy(objs[0]))
                listed = [*listed, *filter(None, [forecast.handler(unheard, objs[0], act).text])]
        return listed, *others

    def log_addition(self, request: HttpRequest, obj: Row, message: Any) -> Any:
        request.META[changes.CHANGED] = obj
        return super().log_addition(request, obj, message)

    def log_change(self, request: HttpRequest, obj: Row, message: Any) -> Any:
        request.META[changes.CHANGED] = obj
        return super().log_change(request, obj, message)

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> type[ModelForm[Row]]:
        form = super().get_form(request, *args, **kwargs)
        if REFUSAL not in request.META:
            return form

        def refuse(self: ModelForm[Row]) -> NoReturn:
            raise ValidationError(request.META[REFUSAL])

        return type(form.__name__, (form,), {"clean": refuse})

    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> Any:
        inlines = [line for formset in formsets or [] for line in changes.of_formset(formset)]
        return "\n".join(["Added" if add else "Changed", *changes.of_form(form), *inlines])

    def get_urls(self) -> list[URLPattern]:
        own = [
            path(
                f"{prefix}do/{button.name}/",
                self.admin_site.admin_view(partial(self._button_view, button)),
                name=self._url_name(button.name),
            )
            for prefix, buttons in [
                ("<path:object_id>/", self.buttons("object")),
                ("", self.buttons("list")),
            ]
            for button in buttons
        ]
        return own + super().get_urls()

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        return super().get_actions(request) | {
            button.name: (self._as_action(button), button.name, button.label)
            for button in self.buttons("selection")
            if button.is_allowed(self, request)
        }

    def get_action_choices(self, request: HttpRequest, default_choices: Any = None) -> Any:
        return super().get_action_choices(request, [("", "Choose…")])

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        context = {
            "title": capfirst(self.opts.verbose_name_plural),
            "buttons": self._links(request, self.buttons("list")),
        }
        return super().changelist_view(request, context | (extra_context or {}))

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context["show_save_and_add_another"] = False
        context["consequence"] = request.META.get(CONSEQUENCE)
        context["has_consequence"] = bool(self._forecast("save" if context["original"] else "add"))
        if row := context["original"]:
            context["panels"] = [
                render_to_string(panel.template, {"original": row, **shown}, request)
                for panel in parts_of([self, *self.extensions], Panel)
                if (shown := panel.handler(request, row)) is not None
            ]
            context |= {"title": str(row), "subtitle": None}
            context["locked"] = locked = self.why_locked(row)
            buttons = [
                button
                for button in self.buttons("object")
                if button.when(row) and (button.permission == "view" or not locked)
            ]
            context["buttons"] = self._links(request, buttons, quote(row.pk))
        return super().render_change_form(request, context, *args, **kwargs)

    def buttons(self, on: Place | None = None) -> list[Button]:
        """Its own and those of its extensions: for one place, or all."""
        return [
            replace(button, forecast=self._forecast(button.name))
            for button in parts_of([self, *self.extensions], Button)
            if on in (None, button.on)
        ]

    def _forecast(self, action: str) -> Forecast | None:
        forecasts = parts_of([self, *self.extensions], Forecast)
        return next((each for each in forecasts if action in each.actions), None)

    def _links(
        self, request: HttpRequest, buttons: list[Button], *args: object
    ) -> list[tuple[str, str]]:
        return [
            (button.label, self._url(button.name, *args))
            for button in buttons
            if button.is_allowed(self, request)
        ]

    def _button_view(
        self, button: Button, request: HttpRequest, object_id: str | None = None
    ) -> HttpResponseBase:
        if not button.is_allowed(self, request):
            raise PermissionDenied
        if object_id is None:
            return button.respond(self, request, None, self._url("changelist"))
        row = self.get_object(request, unquote(object_id))
        if row is None:
            raise Http404
        if button.permission != "view" and (answer := self._refuse_if_locked(request, row)):
            return answer
        back = self._url("change", object_id)
        return guard_against_staleness(
            request, lambda asked: button.respond(self, asked, row, back)
        )

    def _as_action(self, button: Button) -> Callable[..., HttpResponseBase]:
        def action(page: object, request: HttpRequest, rows: QuerySet[Row]) -> HttpResponseBase:
            return button.respond(self, request, rows, request.get_full_path())

        return action

    def _url_name(self, view: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{view}"

    def _url(self, view: str, *args: object) -> str:
        return reverse(f"admin:{self._url_name(view)}", args=args)


class ReadOnlyAdmin(KestrelAdmin[Row]):
    """Rows that staff look at, and change with buttons alone."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return False


class ReadOnlyInline(admin.TabularInline[Any, Any]):
    """Visible to whoever may see the page that it is on."""

    extra = 0
    can_delete = False

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
