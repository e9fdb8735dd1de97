"""The admin's start page and its search."""

from django.contrib import admin
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone

from apps.billing import queries as billing
from apps.desk import queries as desk
from kestrel.backoffice.progress import under_way
from kestrel.backoffice.readiness.operations import last_check
from kestrel.backoffice.search import details_of, search
from kestrel.backoffice.timeline import LONGEST
from kestrel.backoffice.work import MOST_COUNTED, piles_for
from kestrel.core.health import disk_warnings
from kestrel.core.modeladmin import link_to
from kestrel.events import queries as events


def start_page(request: HttpRequest) -> HttpResponse:
    context = {
        "piles": piles_for(request.user, today=timezone.localdate()),
        "yours": desk.due_notes(timezone.localdate())
        .filter(owner=request.user.pk)
        .select_related("customer")
        .order_by("answer_by", "pk")[:LONGEST],
        "disk_warnings": disk_warnings(),
        "readiness": last_check(),
        "most_counted": MOST_COUNTED,
        "status": events.status(now=timezone.now()),
        "lacks_supplier": not billing.supplier() and request.user.has_perm("billing.add_supplier"),
    }
    return admin.site.index(request, context)


def search_page(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("q", "")
    results = [
        (found, [(link_to(row), details_of(row)) for row in found.rows])
        for found in search(text, user=request.user)
    ]
    context = {"title": "Search", "searched": text, "results": results}
    return render(
        request, "admin/backoffice/search.html", admin.site.each_context(request) | context
    )


def progress(request: HttpRequest) -> JsonResponse:
    return JsonResponse(under_way(), safe=False)
