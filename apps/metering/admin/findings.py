from collections.abc import Iterable, Iterator
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html

from apps.metering import operations
from apps.metering.admin import forms
from apps.metering.admin.points import day_url
from apps.metering.models import Finding
from kestrel.core.modeladmin import ReadOnlyAdmin, ReasonForm, button


class StateFilter(admin.SimpleListFilter):
    """The open ones, unless asked otherwise."""

    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("open", "Open"), ("holding", "Holding up billing"), ("closed", "Closed")]

    def value(self) -> str:
        return super().value() or "open"

    def choices(self, changelist: Any) -> Iterator[Any]:
        _everything, *states = super().choices(changelist)
        return iter(states)

    def queryset(self, request: HttpRequest, queryset: QuerySet[Finding]) -> QuerySet[Finding]:
        findings = queryset.filter(closed_at__isnull=self.value() != "closed")
        return findings.filter(kind__in=Finding.HOLDING) if self.value() == "holding" else findings


def is_open(finding: Finding) -> bool:
    return finding.closed_at is None


@admin.register(Finding)
class FindingAdmin(ReadOnlyAdmin[Finding]):
    list_display = ["kind", "where", "detail", "blocks"]
    list_filter = [StateFilter, "kind"]
    search_fields = ["channel__point__ean__exact"]
    search_help_text = "A whole EAN"
    fields = [
        "kind",
        "channel",
        "detail",
        "blocks",
        "starts_at",
        "ends_at",
        "look_at",
        "opened_at",
        "closed_at",
        "closed_by",
        "resolution",
    ]

    @admin.display(description="EAN")
    def where(self, finding: Finding) -> str:
        return f"{finding.ean} {finding.direction}"

    @admin.display(description="Holds billing")
    def blocks(self, finding: Finding) -> str:
        return format_html('<b class="urgent">{}</b>', "Yes") if finding.holds_billing else "No"

    def look_at(self, finding: Finding) -> str:
        return format_html(
            '<a href="{}">That day\'s readings</a> · <a href="{}?q={}">Register readings</a>',
            day_url(finding.ean, timezone.localdate(finding.starts_at)),
            reverse("admin:metering_registerreading_changelist"),
            finding.ean,
        )

    def accept(self, request: HttpRequest, chosen: Finding | QuerySet[Finding], reason: str) -> str:
        """The data is right. Large values are billed, a fallen register counts anew from there with
        the time before it estimated, and a warning is closed."""
        return _closed(
            operations.accept_findings(_all(chosen), decision=forms.decision(request, reason))
        )

    def reject(self, request: HttpRequest, chosen: Finding | QuerySet[Finding], reason: str) -> str:
        """The data is wrong. Large values are replaced by estimates, the readings of a fallen
        register are discarded, and a warning is closed."""
        return _closed(
            operations.reject_findings(_all(chosen), decision=forms.decision(request, reason))
        )

    accept_one = button("Accept", form=ReasonForm, when=is_open)(accept)
    reject_one = button("Reject", form=ReasonForm, when=is_open)(reject)
    accept_selected = button("Accept", on="selection", form=ReasonForm)(accept)
    reject_selected = button("Reject", on="selection", form=ReasonForm)(reject)


def _all(chosen: Finding | QuerySet[Finding]) -> Iterable[Finding]:
    return [chosen] if isinstance(chosen, Finding) else chosen


def _closed(count: int) -> str:
    return f"{count} finding{'' if count == 1 else 's'} closed."
