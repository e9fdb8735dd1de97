from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html

from kestrel.core.modeladmin import KestrelAdmin, link_to
from kestrel.events import operations, queries
from kestrel.events.messages import EVENT_CLASSES
from kestrel.events.models import Destination

SHOWN = ("state", "subscriber")


class DestinationForm(forms.ModelForm[Destination]):
    types = forms.MultipleChoiceField(
        label="Event types",
        choices=lambda: [(name, name) for name in sorted(EVENT_CLASSES)],
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["types"] = self.instance.subscription.types


@admin.register(Destination)
class DestinationAdmin(KestrelAdmin[Destination]):
    form = DestinationForm
    list_display = ["name", "url", "exchange", "topic", "state", "subscriber"]
    list_select_related = ["subscription"]

    def get_fields(self, request: HttpRequest, obj: Destination | None = None) -> list[Any]:
        if obj is None:
            return ["name", "url", "exchange", "topic", "types"]
        if not self.has_change_permission(request, obj):
            return [*self.list_display]
        own = ["url", "secret"] if obj.url else ["topic"] if obj.topic else ["exchange"]
        return ["name", *own, "types", *SHOWN]

    def get_readonly_fields(
        self, request: HttpRequest, obj: Destination | None = None
    ) -> list[str]:
        return ["name", "secret", *SHOWN] if obj else []

    def state(self, row: Destination) -> str:
        [lag] = queries.lags(now=timezone.now(), only=row.subscription.name)
        if lag.state == "running":
            return "Running"
        return format_html('<b class="urgent">{}</b> {}', lag.state.capitalize(), lag.trouble)

    @admin.display(description="Lag, pause and remove")
    def subscriber(self, row: Destination) -> str:
        return link_to(row.subscription)

    def save_model(self, request: HttpRequest, obj: Destination, form: Any, change: bool) -> None:
        operations.save_destination(obj, types=form.cleaned_data["types"])
