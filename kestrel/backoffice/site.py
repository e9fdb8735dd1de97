"""The admin as a whole: its name, its own pages, and its menu."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import URLPattern, URLResolver, path

from kestrel.backoffice.menu import menu_of


class KestrelSite(admin.AdminSite):
    site_header = "Kestrel"
    site_title = "Kestrel"
    index_title = "What needs doing"
    site_url = None
    index_template = "admin/backoffice/start.html"

    def get_urls(self) -> list[URLPattern | URLResolver]:
        from kestrel.backoffice import views  # This site exists before the models do.

        return [
            path("", self.admin_view(views.start_page), name="index"),
            path("search/", self.admin_view(views.search_page), name="search"),
            path("progress/", self.admin_view(views.progress), name="progress"),
            *super().get_urls(),
        ]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context = super().each_context(request)
        return context | {"menu": menu_of(context["available_apps"], path=request.path)}
