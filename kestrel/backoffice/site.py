"""The admin as a whole: its name, and the order of its menu."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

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

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        apps = super().get_app_list(request, app_label)
        return sorted(apps, key=lambda app: [*MENU, app["app_label"]].index(app["app_label"]))
