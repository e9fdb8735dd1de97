"""Failed events. To deal with a whole group, filter by its error and select all."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.formats import localize
from django.utils.html import format_html

from kestrel.core.modeladmin import ReadOnlyAdmin, ReasonForm, button, link_to
from kestrel.events import operations, queries
from kestrel.events.models import ParkedSubject, Skip

COLUMNS = ("subject", "subscriber", "error", "attempts", "failed_at", "next_attempt")


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Iterable[tuple[str, str]]:
        return [("dead", "Dead letter"), ("retrying", "Being retried")]

    def queryset(self, request: HttpRequest, rows: QuerySet[Any]) -> QuerySet[Any]:
        return rows.filter(retry_at__isnull=self.value() == "dead") if self.value() else rows


@admin.register(ParkedSubject)
class FailedEventAdmin(ReadOnlyAdmin[ParkedSubject]):
    list_display = COLUMNS
    list_filter = [StateFilter, "lane__subscription", "error"]
    show_facets = admin.ShowFacets.ALWAYS
    search_fields = ["subject__exact"]
    ordering = ["failed_at"]
    fields = [*COLUMNS, "failed_event", "events_behind_it", "details"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ParkedSubject]:
        return queries.failed_events()

    def subscriber(self, row: ParkedSubject) -> str:
        return row.lane.subscription.name

    @admin.display(ordering="retry_at")
    def next_attempt(self, row: ParkedSubject) -> str:
        return localize(timezone.localtime(row.retry_at)) if row.retry_at else "None: a dead letter"

    def failed_event(self, row: ParkedSubject) -> str:
        return link_to(row.event)

    def events_behind_it(self, row: ParkedSubject) -> int:
        return row.held.count() - 1

    @admin.display(description="Traceback")
    def details(self, row: ParkedSubject) -> str:
        return format_html('<pre style="white-space: pre-wrap">{}</pre>', row.traceback)

    @button("Retry", on="selection")
    def retry_all(self, request: HttpRequest, rows: QuerySet[ParkedSubject]) -> str:
        return self._retry(rows)

    @button("Skip", on="selection", form=ReasonForm)
    def skip_all(self, request: HttpRequest, rows: QuerySet[ParkedSubject], reason: str) -> str:
        """Their subscribers go without these events for good."""
        return self._skip(request, rows, reason)

    @button("Retry")
    def retry(self, request: HttpRequest, row: ParkedSubject) -> HttpResponse:
        return self._to_list(request, self._retry(ParkedSubject.objects.filter(pk=row.pk)))

    @button("Skip", form=ReasonForm)
    def skip(self, request: HttpRequest, row: ParkedSubject, reason: str) -> HttpResponse:
        """The subscriber goes without this event for good."""
        rows = ParkedSubject.objects.filter(pk=row.pk, event=row.event_id)
        return self._to_list(request, self._skip(request, rows, reason))

    def _retry(self, rows: QuerySet[ParkedSubject]) -> str:
        return f"{operations.retry(rows, now=timezone.now())} will be tried again."

    def _skip(self, request: HttpRequest, rows: QuerySet[ParkedSubject], reason: str) -> str:
        by = request.user.get_username()
        return f"{operations.skip(rows, reason=reason, by=by, now=timezone.now())} skipped."

    def _to_list(self, request: HttpRequest, message: str) -> HttpResponse:
        """The row's own page goes when its subject is free again."""
        self.message_user(request, message)
        return redirect("admin:events_parkedsubject_changelist")


@admin.register(Skip)
class SkipAdmin(ReadOnlyAdmin[Skip]):
    list_display = ["subject", "subscriber", "reason", "skipped_by", "skipped_at"]
    list_filter = ["subscriber"]
    search_fields = ["subject__exact"]
