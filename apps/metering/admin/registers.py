from django import forms as django_forms
from django.contrib import admin
from django.http import HttpRequest

from apps.metering import operations
from apps.metering.admin import forms
from apps.metering.models import Meter, RegisterReading
from kestrel.core.modeladmin import KestrelAdmin, ReadOnlyAdmin, ReasonForm, button
from kestrel.core.notation import in_units

Status = RegisterReading.Status


class MeterForm(django_forms.ModelForm[Meter]):
    reason = ReasonForm.base_fields["reason"]


@admin.register(Meter)
class MeterAdmin(KestrelAdmin[Meter]):
    form = MeterForm
    list_display = ["__str__", "point_id", "multiplier", "digits"]
    search_fields = ["serial__exact", "point__ean__exact"]
    readonly_fields = ["point", "serial"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_fields(self, request: HttpRequest, obj: Meter | None = None) -> list[str]:  # type: ignore[override]
        reason = ["reason"] if self.has_change_permission(request) else []
        return ["point", "serial", "multiplier", "digits", *reason]

    def save_model(self, request: HttpRequest, obj: Meter, form: MeterForm, change: bool) -> None:
        decision = forms.decision(request, form.cleaned_data["reason"])
        operations.change_meter(
            obj, multiplier=obj.multiplier, digits=obj.digits, decision=decision
        )


@admin.register(RegisterReading)
class RegisterReadingAdmin(ReadOnlyAdmin[RegisterReading]):
    list_display = ["read_at", "channel", "meter", "registers", "source", "status"]
    list_filter = ["status"]
    list_select_related = ["channel", "meter"]
    search_fields = ["channel__point__ean__exact"]
    search_help_text = "A whole EAN"
    fields = [
        "read_at",
        "channel",
        "meter",
        "registers",
        "source",
        "status",
        "restarts",
        "recorded_at",
    ]

    def registers(self, reading: RegisterReading) -> str:
        named = {"normal": reading.normal, "off-peak": reading.off_peak}
        split = [f"{in_units(value)} {name}" for name, value in named.items() if value is not None]
        return ", ".join(split) or str(in_units(reading.total))

    @button(
        "Discard",
        form=ReasonForm,
        when=lambda row: row.status not in (Status.DISCARDED, Status.REPLACED),
    )
    def discard(self, request: HttpRequest, reading: RegisterReading, reason: str) -> str:
        """The advance then runs from the reading before it to the one after it."""
        operations.discard_register_reading(reading, decision=forms.decision(request, reason))
        return "The reading has been discarded."

    @button(
        "Count anew from here",
        form=ReasonForm,
        when=lambda row: row.status in (Status.COUNTED, Status.FALLEN) and not row.restarts,
    )
    def count_anew(self, request: HttpRequest, reading: RegisterReading, reason: str) -> str:
        """For a meter that was reset, or swapped unnoticed. The time before it becomes a gap."""
        operations.count_anew_from(reading, decision=forms.decision(request, reason))
        return "The register counts anew from this reading."

    @button(
        "Restore",
        form=ReasonForm,
        when=lambda row: row.status == Status.DISCARDED or row.restarts,
    )
    def restore(self, request: HttpRequest, reading: RegisterReading, reason: str) -> str:
        """It is judged like any other reading again."""
        operations.restore_register_reading(reading, decision=forms.decision(request, reason))
        return "The reading has been restored."
