from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils import timezone
from django.utils.html import format_html

from kestrel.backoffice.models import Obstacle
from kestrel.backoffice.readiness import operations
from kestrel.core import notation
from kestrel.core.modeladmin import ReadOnlyAdmin, button
from kestrel.core.paging import in_pages
from kestrel.core.spreadsheets import csv_download


def in_words(code: str) -> str:
    return code.replace("_", " ").capitalize()


class KindFilter(admin.SimpleListFilter):
    title, parameter_name = "kind", "code"

    def lookups(self, request: HttpRequest, page: Any) -> Iterator[tuple[str, str]]:
        counted = operations.standing_obstacles().values_list("code").annotate(Count("pk"))
        return ((code, f"{in_words(code)} ({count:,})") for code, count in sorted(counted))

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(code=self.value()) if self.value() else queryset


@admin.register(Obstacle)
class ObstacleAdmin(ReadOnlyAdmin[Obstacle]):
    list_display = ["kind", "about", "what_is_wrong", "mend"]
    list_display_links = None
    list_filter = [KindFilter]
    search_fields = ["subject__exact"]
    ordering = ["pk"]
    fields = ["subject", "detail"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Obstacle]:
        return operations.standing_obstacles().order_by("pk")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        check = operations.last_check()
        when = f"as of {notation.moment(check.started_at)}" if check else "not checked yet"
        return super().changelist_view(request, {"title": f"Readiness, {when}"})

    def kind(self, obstacle: Obstacle) -> str:
        return in_words(obstacle.code)

    def about(self, obstacle: Obstacle) -> str:
        return notation.spelt_out(obstacle.subject)

    def what_is_wrong(self, obstacle: Obstacle) -> str:
        return notation.spelt_out(obstacle.detail)

    @admin.display(description="")
    def mend(self, obstacle: Obstacle) -> str:
        return obstacle.link and format_html('<a href="{}">Mend</a>', obstacle.link)

    @button("Check again", on="list", permission="add")
    def check_again(self, request: HttpRequest) -> str:
        """Looks for all that would make a bill wrong, late or undeliverable. It issues nothing."""
        count = operations.check_readiness(clock=timezone.now).obstacles.count()
        return f"Found {count:,} to mend." if count else "Ready: nothing stands in the way."

    @button("Download", on="list", permission="view")
    def download(self, request: HttpRequest) -> StreamingHttpResponse:
        header = ["code", "subject", "detail"]
        rows = ([getattr(x, name) for name in header] for x in in_pages(self.get_queryset(request)))
        return csv_download("readiness.csv", header, rows)
