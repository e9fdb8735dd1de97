"""What is on file about arrears."""

from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone

from apps.desk import operations
from apps.desk.models import Decision, Protection, Step
from kestrel.core.modeladmin import ReadOnlyAdmin, ReasonForm, button


@admin.register(Step)
class StepAdmin(ReadOnlyAdmin[Step]):
    list_display = ["on", "customer", "kind", "recorded_by", "withdrawn_at"]
    list_filter = ["kind"]
    list_select_related = ["customer"]
    search_fields = ["customer__id__exact"]
    ordering = ["-on", "-pk"]

    @button("Withdraw", when=lambda step: not step.withdrawn_at)
    def withdraw(self, request: HttpRequest, step: Step) -> str:
        """For a step that was recorded by mistake. It stays on file, and no longer counts."""
        operations.withdraw_step(step, now=timezone.now())
        return "It no longer counts."


@admin.register(Protection)
class ProtectionAdmin(ReadOnlyAdmin[Protection]):
    list_display = ["recorded_at", "customer", "kind", "last_day", "lifted_at"]
    list_filter = ["kind", ("lifted_at", admin.EmptyFieldListFilter)]
    list_select_related = ["customer"]
    search_fields = ["customer__id__exact"]

    @button("Lift", form=ReasonForm, when=lambda each: each.holds_on(timezone.localdate()))
    def lift(self, request: HttpRequest, protection: Protection, reason: str) -> str:
        """If an application was granted, first note that they are in debt help."""
        operations.lift_protection(protection, reason=reason, now=timezone.now())
        return "The protection is lifted."


@admin.register(Decision)
class DecisionAdmin(ReadOnlyAdmin[Decision]):
    list_display = ["ends_on", "customer", "amount", "decided_by", "withdrawn_at"]
    list_filter = [("withdrawn_at", admin.EmptyFieldListFilter)]
    list_select_related = ["customer"]
    search_fields = ["customer__id__exact"]
    ordering = ["-ends_on", "-pk"]
