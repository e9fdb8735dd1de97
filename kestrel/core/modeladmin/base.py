from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn, TypeVar

from django.contrib import admin
from django.contrib.admin.utils import quote, unquote
from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.forms import ModelForm
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.text import capfirst

from kestrel.core.modeladmin import changes
from kestrel.core.modeladmin.buttons import Button, Place
from kestrel.core.refusals import Refusal

Row = TypeVar("Row", bound=Model)

REFUSAL = "kestrel.refusal"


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

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except Refusal as refusal:
            # The save has been rolled back. Go round again, with a form that fails to validate.
            request.META[REFUSAL] = str(refusal)
            return super().changeform_view(request, *args, **kwargs)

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
                ("<path:object_id>/", self._buttons("object")),
                ("", self._buttons("list")),
            ]
            for button in buttons
        ]
        return own + super().get_urls()

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        return super().get_actions(request) | {
            button.name: (self._as_action(button), button.name, button.label)
            for button in self._buttons("selection")
            if button.is_allowed(self, request)
        }

    def get_action_choices(self, request: HttpRequest, default_choices: Any = None) -> Any:
        return super().get_action_choices(request, [("", "Choose…")])

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        context = {
            "title": capfirst(self.opts.verbose_name_plural),
            "buttons": self._links(request, self._buttons("list")),
        }
        return super().changelist_view(request, context | (extra_context or {}))

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context["show_save_and_add_another"] = False
        if row := context["original"]:
            context |= {"title": str(row), "subtitle": None}
            buttons = [button for button in self._buttons("object") if button.when(row)]
            context["buttons"] = self._links(request, buttons, quote(row.pk))
        return super().render_change_form(request, context, *args, **kwargs)

    def _buttons(self, on: Place) -> list[Button]:
        members = {k: v for cls in reversed(type(self).__mro__) for k, v in vars(cls).items()}
        return [each for each in members.values() if isinstance(each, Button) and each.on == on]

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
        if object_id is None:
            return button.respond(self, request, None, self._url("changelist"))
        row = self.get_object(request, unquote(object_id))
        if row is None:
            raise Http404
        return button.respond(self, request, row, self._url("change", object_id))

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
