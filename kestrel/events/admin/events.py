"""The event log, and the timeline of causes and effects."""

from functools import cached_property
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from kestrel.core.modeladmin import ReadOnlyAdmin
from kestrel.events import queries
from kestrel.events.models import StoredEvent
from kestrel.events.queries.timelines import MOST_EVENTS


class LatestOnly(Paginator[Any]):
    """Counting the whole log would take minutes."""

    @cached_property
    def count(self) -> int:
        return self.object_list[:10_000].count()  # type: ignore[attr-defined, no-any-return]


@admin.register(StoredEvent)
class EventAdmin(ReadOnlyAdmin[StoredEvent]):
    list_display = ["published_at", "type", "subject", "contents", "correlation"]
    search_fields = ["subject"]
    search_help_text = "A subject (such as an EAN), a correlation id or an event id."
    sortable_by = ()
    ordering = ["-pk"]
    paginator = LatestOnly

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[StoredEvent], search_term: str
    ) -> tuple[QuerySet[StoredEvent], bool]:
        text = search_term.strip()
        return (queryset & queries.find_events(text) if text else queryset), False

    def contents(self, row: StoredEvent) -> str:
        return row.envelope.gist

    def correlation(self, row: StoredEvent) -> str:
        url = reverse("admin:events_timeline", args=[row.correlation_id])
        return format_html('<a href="{}">{}</a>', url, row.correlation_id)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.timeline_view)
        return [path("timeline/<path:text>/", view, name="events_timeline"), *super().get_urls()]

    def timeline_view(self, request: HttpRequest, text: str) -> HttpResponse:
        events = queries.find_events(text.replace("\0", ""))
        return self._timeline(request, f"Timeline of {text}", events)

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        row = self.get_object(request, object_id)
        if row is None:
            raise Http404("There is no such event. It may have been pruned.")
        return self._timeline(request, str(row), StoredEvent.objects.filter(pk=row.pk))

    def _timeline(
        self, request: HttpRequest, title: str, events: QuerySet[StoredEvent]
    ) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        steps = queries.timeline(events)
        context = self.admin_site.each_context(request) | {
            "title": title,
            "opts": self.opts,
            "steps": steps,
            "may_be_more": len(steps) >= MOST_EVENTS,
        }
        return TemplateResponse(request, "admin/events/timeline.html", context)
