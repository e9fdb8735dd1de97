from decimal import Decimal
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from apps.billing.collection import operations, queries
from apps.billing.collection.models import Hold, Plan, Reminder, Term
from kestrel.core.modeladmin import ReadOnlyAdmin, ReadOnlyInline, button


@admin.register(Reminder)
class ReminderAdmin(ReadOnlyAdmin[Reminder]):
    list_display = ["sent_on", "customer", "item", "level", "amount", "pay_by"]
    list_filter = ["level"]
    list_select_related = ["customer", "item__entry"]
    search_fields = ["customer__id__exact"]


@admin.register(Hold)
class HoldAdmin(ReadOnlyAdmin[Hold]):
    list_display = ["placed_on", "customer", "item", "reason", "lifted_on"]
    list_filter = [("lifted_on", admin.EmptyFieldListFilter)]
    list_select_related = ["customer", "item__entry"]
    search_fields = ["customer__id__exact"]

    @button("Lift", when=lambda hold: not hold.lifted_on)
    def lift(self, request: HttpRequest, hold: Hold) -> str:
        operations.lift_hold(hold, today=timezone.localdate())
        return f"{hold} is lifted."


class TermInline(ReadOnlyInline):
    model = Term


class MissedFilter(admin.SimpleListFilter):
    title = parameter_name = "terms"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        return [("missed", "Missed")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Plan]) -> QuerySet[Plan]:
        return queryset & queries.missed_plans(timezone.localdate()) if self.value() else queryset


@admin.register(Plan)
class PlanAdmin(ReadOnlyAdmin[Plan]):
    list_display = ["agreed_on", "customer", "amount", "behind_by", "ends_on"]
    list_filter = [MissedFilter]
    list_select_related = ["customer"]
    search_fields = ["customer__id__exact"]
    fields = ["agreed_on", "customer", "amount", "behind_by", "ends_on", "items"]
    inlines = [TermInline]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        page = super().get_changelist_instance(request)
        ids = {plan.customer_id for plan in page.result_list}
        found = {own.customer_id: own for own in queries.positions(ids, today=timezone.localdate())}
        for plan in page.result_list:
            plan.position = found[plan.customer_id]
        return page

    def behind_by(self, plan: Plan) -> Decimal:
        own = getattr(plan, "position", None)
        own = own or queries.position(plan.customer_id, today=timezone.localdate())
        return own.missed.get(plan, Decimal("0.00"))

    @button("End the plan", when=lambda plan: plan.ends_on > timezone.localdate())
    def end(self, request: HttpRequest, plan: Plan) -> str:
        """All that is left falls due at once, and reminders resume."""
        operations.end_plan(plan, today=timezone.localdate())
        return f"{plan} has ended."
