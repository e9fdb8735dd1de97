from django.contrib import admin
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils import timezone

from kestrel.core.modeladmin import ReadOnlyAdmin, button
from kestrel.events.sagas import operations, queries
from kestrel.events.sagas.models import Saga


def timeline_of(saga: Saga) -> str:
    """What has been done and undone, in order, and the steps that are still to come."""
    ahead = queries.progress(saga) if saga.status == Saga.Status.RUNNING else []
    coming = [
        step.name.replace("_", " ") for step in ahead if step.status == queries.StepStatus.PENDING
    ]
    context = {"saga": saga, "actions": saga.actions.all(), "coming": coming}
    return render_to_string("admin/sagas/timeline.html", context)


@admin.register(Saga)
class SagaAdmin(ReadOnlyAdmin[Saga]):
    list_display = ("__str__", "status", "created_at", "finished_at", "reason")
    list_filter = ("status",)
    ordering = ("-created_at",)
    fields = ("status", "reason", "timeline")

    def timeline(self, saga: Saga) -> str:
        return timeline_of(saga)

    @button("Retry", when=lambda saga: saga.status == Saga.Status.STUCK)
    def retry(self, request: HttpRequest, saga: Saga) -> str:
        """Tries the compensation that failed again. Remove its cause first."""
        operations.retry(saga.id, now=timezone.now())
        return "The compensation is being tried again."
