"""The admin as a whole: its name, its own pages, and the order of its menu."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import URLPattern, URLResolver, path

# In the order of the work: from a contract, through its readings and bills, to the machinery.
MENU = [
    "contracts",
    "metering",
    "meter_files",
    "billing",
    "market",
    "collection",
    "ledger",
    "takeover",
    "reports",
    "mail",
    "sagas",
    "events",
]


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
            *super().get_urls(),
        ]

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        apps = super().get_app_list(request, app_label)
        return sorted(apps, key=lambda app: [*MENU, app["app_label"]].index(app["app_label"]))
