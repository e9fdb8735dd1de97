"""The dashboard: how far behind each subscriber is."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils import timezone

from kestrel.core.forms import Consequence
from kestrel.core.modeladmin import ReadOnlyAdmin, ReasonForm, button, consequence_of
from kestrel.events import operations, queries
from kestrel.events.models import PeriodicTask, Subscription
from kestrel.events.subscribing import SUBSCRIBERS


def _can_backfill(row: Subscription) -> bool:
    subscriber = queries.find_subscriber(row.name)
    return bool(subscriber and subscriber.replayable) and row.backfilled_from > 1


def _is_stuck(row: Subscription) -> bool:
    [lag] = queries.lags(now=timezone.now(), only=row.name)
    return bool(lag.pending and (lag.trouble or lag.paused))


@admin.register(Subscription)
class SubscriptionAdmin(ReadOnlyAdmin[Subscription]):
    fields = ["name", "types", "outside", "paused_at", "waits_until", "last_error"]

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        status = queries.status(now=timezone.now())
        ids = dict(Subscription.objects.values_list("name", "pk"))
        context = self.admin_site.each_context(request) | {
            "title": "Subscribers",
            "status": status,
            "rows": [(ids[lag.name], lag) for lag in status.subscribers if lag.name in ids],
            "tasks": PeriodicTask.objects.order_by("name"),
        }
        return TemplateResponse(request, "admin/events/dashboard.html", context)

    @button("Pause", when=lambda row: not row.paused_at)
    def pause(self, request: HttpRequest, row: Subscription) -> str:
        """Its events wait until it is resumed. None is lost."""
        operations.pause(row, now=timezone.now())
        return f"{row} is paused."

    @button("Resume", when=lambda row: bool(row.paused_at or row.last_error))
    def resume(self, request: HttpRequest, row: Subscription) -> str:
        operations.resume(row)
        return f"{row} goes on."

    @button("Skip pending events", form=ReasonForm, when=_is_stuck)
    def skip_pending(self, request: HttpRequest, row: Subscription, reason: str) -> str:
        """It goes without all the events that wait for it, for good."""
        by = request.user.get_username()
        return f"{operations.skip_pending(row, reason=reason, by=by, now=timezone.now())} skipped."

    @consequence_of("skip_pending")
    def foresee(self, request: HttpRequest, row: Subscription, *_: Any, **__: Any) -> Consequence:
        """Without an event, one of Kestrel's own subscribers has wrong figures."""
        [lag] = queries.lags(now=timezone.now(), only=row.name)
        if row.outside:
            return Consequence(f"{row} will never get the {lag.pending} that are pending.")
        return Consequence(f"{row} is part of Kestrel: its figures will be wrong.", unusual=True)

    @button("Backfill", when=_can_backfill)
    def backfill(self, request: HttpRequest, row: Subscription) -> str:
        """It gets the retained events from before it existed."""
        return f"{row} gets {operations.backfill(row.name)} earlier events."

    @button("Remove", when=lambda row: row.name not in SUBSCRIBERS)
    def remove(self, request: HttpRequest, row: Subscription) -> HttpResponse:
        """The events that it has not handled yet will never reach it."""
        operations.remove(Subscription.objects.get(pk=row.pk))
        self.message_user(request, f"{row} is removed.")
        return redirect("admin:events_subscription_changelist")
