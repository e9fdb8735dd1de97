from decimal import Decimal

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


@admin.register(Plan)
class PlanAdmin(ReadOnlyAdmin[Plan]):
    list_display = ["agreed_on", "customer", "amount", "behind_by", "ends_on"]
    list_select_related = ["customer"]
    search_fields = ["customer__id__exact"]
    fields = ["agreed_on", "customer", "amount", "behind_by", "ends_on", "items"]
    inlines = [TermInline]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Plan]:
        return super().get_queryset(request).prefetch_related("terms", "items__entry")

    def behind_by(self, plan: Plan) -> Decimal:
        today = timezone.localdate()
        late = (amount for due_on, amount in queries.unpaid_terms(plan) if due_on < today)
        return sum(late, Decimal("0.00"))

    @button("End the plan", when=lambda plan: plan.ends_on > timezone.localdate())
    def end(self, request: HttpRequest, plan: Plan) -> str:
        """All that is left falls due at once, and reminders resume."""
        operations.end_plan(plan, today=timezone.localdate())
        return f"{plan} has ended."
