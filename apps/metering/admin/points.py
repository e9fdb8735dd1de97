from datetime import date, datetime
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils import timezone
from django.utils.html import format_html_join

from apps.metering import operations, queries
from apps.metering.admin import forms
from apps.metering.amounts import unit_of
from apps.metering.models import Edit, Meter, Point
from apps.metering.store import grid
from apps.metering.store.channels import Direction, channels_of
from kestrel.core import notation
from kestrel.core.modeladmin import ReadOnlyAdmin, ReadOnlyInline, button
from kestrel.core.periods import DAY, Period


def day_url(ean: str, day: date) -> str:
    return f"{reverse('admin:metering_point_day', args=[ean])}?day={day}"


class MeterInline(ReadOnlyInline):
    model = Meter
    show_change_link = True


@admin.register(Point)
class PointAdmin(ReadOnlyAdmin[Point]):
    list_display = ["ean", "commodity", "measured_until"]
    list_filter = ["commodity"]
    search_fields = ["ean__startswith"]
    ordering = ["ean"]
    fields = ["ean", "commodity", "measured_until", "see_also"]
    inlines = [MeterInline]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Point]:
        return super().get_queryset(request).prefetch_related("channels")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.day_view)
        return [path("<str:ean>/day/", view, name="metering_point_day"), *super().get_urls()]

    def measured_until(self, point: Point) -> datetime | None:
        slot = max((each.measured_end_slot or 0 for each in point.channels.all()), default=0)
        return grid.start_of(slot) if slot else None

    def see_also(self, point: Point) -> str:
        pages = {"finding": "Findings", "registerreading": "Register readings", "edit": "Edits"}
        links = [
            (reverse(f"admin:metering_{page}_changelist"), point.ean, label)
            for page, label in pages.items()
        ]
        return format_html_join(" · ", '<a href="{}?q={}">{}</a>', links)

    @button("Readings of a day", form=forms.DayForm, permission="view")
    def show_day(self, request: HttpRequest, point: Point, day: date) -> HttpResponse:
        """Every quarter-hour with all its versions."""
        return redirect(day_url(point.ean, day))

    @button("Edit readings", form=forms.EditForm)
    def edit(
        self, request: HttpRequest, point: Point, direction: str, reason: str, **run: Any
    ) -> str:
        """No upload replaces an edited value. The values before it stay visible."""
        decision = forms.decision(request, reason)
        operations.edit_readings(point, direction=Direction(direction), decision=decision, **run)
        return "The readings have been changed."

    @button("Estimate gaps now", form=forms.PeriodForm)
    def estimate(self, request: HttpRequest, point: Point, start: date, end: date) -> str:
        """Without waiting for the grace period. Late readings still replace the estimates."""
        count = operations.estimate_gaps(point.ean, period=Period(start, end), now=timezone.now())
        return f"{count:,} quarter-hours have been estimated."

    def day_view(self, request: HttpRequest, ean: str) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        point, form = get_object_or_404(Point, ean=ean), forms.DayForm(request.GET)
        day = form.cleaned_data["day"] if form.is_valid() else timezone.localdate()
        period, usage = Period.day(day), queries.read_usage([ean], Period.day(day))
        imports, exports = (queries.history_of(ean, direction, day) for direction in Direction)
        sides = [("Import", imports, usage.imports)]
        if point.channels.filter(direction=Direction.EXPORT).exists():
            sides.append(("Export", exports, usage.exports))
        context = self.admin_site.each_context(request) | {
            "title": f"Readings of {ean} on {notation.day(day)}",
            "opts": self.opts,
            "point": point,
            "unit": unit_of(point.commodity),
            "form": form,
            "earlier": day_url(ean, day - DAY),
            "later": day_url(ean, day + DAY),
            "totals": [
                (name, notation.in_units(int(series.values.sum()))) for name, _, series in sides
            ],
            "rows": [
                (start, [(history[start], series.held[0, slot]) for _, history, series in sides])
                for slot, start in enumerate(imports)
            ],
            "edits": Edit.objects.filter(
                channel__in=channels_of(ean),
                starts_at__lt=period.ends_at,
                ends_at__gte=period.starts_at,
            )
            .select_related("channel")
            .order_by("-pk"),
        }
        return TemplateResponse(request, "admin/metering/day.html", context)


@admin.register(Edit)
class EditAdmin(ReadOnlyAdmin[Edit]):
    list_display = ["made_at", "made_by", "channel", "starts_at", "change", "reason"]
    list_select_related = ["channel"]
    search_fields = ["channel__point__ean__exact"]
