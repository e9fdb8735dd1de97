"""A customer's statement, and what staff can do about it."""

from datetime import date
from decimal import Decimal
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from apps.billing.collection import operations, queries
from apps.billing.collection.models import Debtor
from apps.billing.ledger import queries as ledger
from apps.contracts import queries as contracts
from kestrel.core.modeladmin import ReadOnlyAdmin, button, link_to

from .forms import DayForm, GoodwillForm, HoldForm, PlanForm, WriteOffForm


class StandingFilter(admin.SimpleListFilter):
    title = parameter_name = "standing"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        return [
            ("overdue", "Overdue"),
            ("decide", "Past the last reminder"),
            ("credit", "In credit, to refund"),
        ]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Debtor]) -> QuerySet[Debtor]:
        today = timezone.localdate()
        found = {
            "overdue": queries.overdue(today).values("customer"),
            "decide": queries.awaiting_decision(today).values("pk"),
            "credit": queries.awaiting_refund().values("pk"),
        }.get(self.value() or "")
        return queryset if found is None else queryset.filter(pk__in=found)


@admin.register(Debtor)
class DebtorAdmin(ReadOnlyAdmin[Debtor]):
    change_form_template = "admin/collection/debtor.html"
    list_display = ["id", "name", "iban", "balance"]
    list_filter = [StandingFilter]
    ordering = ["id"]
    search_fields = ["id__exact", "name"]
    fields = ["customer", "balance", "next_payment", "mandate"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Debtor]:
        return super().get_queryset(request).annotate(owes=ledger.balance_annotation())

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        customer_id = context["original"].pk
        context |= {
            "statement": ledger.statement(customer_id),
            "holds": queries.standing_holds().filter(customer=customer_id),
            "plans": queries.plans_in_force(timezone.localdate()).filter(customer=customer_id),
            "reminders": context["original"].reminders.filter(item__open__gt=0).order_by("pk"),
        }
        return super().render_change_form(request, context, *args, **kwargs)

    def customer(self, debtor: Debtor) -> str:
        return link_to(contracts.customer(debtor.pk))

    @admin.display(ordering="owes")
    def balance(self, debtor: Any) -> Decimal:
        return Decimal(debtor.owes)

    def next_payment(self, debtor: Debtor) -> str:
        if due := queries.next_payment(debtor.pk, today=timezone.localdate()):
            return f"{due.amount} on {due.due_on}, by {'debit' if due.by_debit else 'transfer'}"
        return "-"

    def mandate(self, debtor: Debtor) -> str:
        latest = debtor.mandates.order_by("pk").last()
        if not latest:
            return "None"
        if latest.ended_on:
            return f"Ended on {latest.ended_on}: {latest.end_reason}"
        valid = queries.valid_mandates(timezone.localdate()).filter(pk=latest.pk).exists()
        return f"{latest} on {latest.iban}" if valid else "Lapsed after 36 months unused"

    @button("Remind")
    def remind(self, request: HttpRequest, debtor: Debtor) -> str:
        sent = operations.send_reminder(debtor.pk, today=timezone.localdate())
        return f"Reminder {sent.level} asks for {sent.amount} by {sent.pay_by}."

    @button("Agree a plan", form=PlanForm)
    def agree_plan(self, request: HttpRequest, debtor: Debtor, **form: Any) -> str:
        """The customer gets the terms by mail. Reminders pause until two weeks after the last."""
        return f"{operations.agree_plan(debtor.pk, **form, today=timezone.localdate())} is agreed."

    @button("Hold or dispute", form=HoldForm)
    def hold(self, request: HttpRequest, debtor: Debtor, **form: Any) -> str:
        """Pauses reminders until it is lifted."""
        return f"{operations.place_hold(debtor.pk, **form, today=timezone.localdate())} is placed."

    @button("Give goodwill", form=GoodwillForm)
    def goodwill(self, request: HttpRequest, debtor: Debtor, amount: Decimal, reason: str) -> str:
        today = timezone.localdate()
        operations.grant_goodwill(debtor.pk, amount=amount, reason=reason, today=today)
        return f"Credited {amount}."

    @button("Write off", form=WriteOffForm)
    def write_off(self, request: HttpRequest, debtor: Debtor, **form: Any) -> str:
        return f"Wrote off {operations.write_off(debtor.pk, **form, today=timezone.localdate())}."

    @button("Approve refunds", on="selection", form=DayForm)
    def approve_refunds(self, request: HttpRequest, debtors: QuerySet[Debtor], on: date) -> str:
        """Makes a file that pays each of these their credit. It is listed under refund files."""
        batch = operations.approve_refunds(
            list(debtors.values_list("pk", flat=True)),
            on=on,
            approved_by=request.user.get_username(),
            now=timezone.now(),
        )
        return f"{batch} pays {batch.total} on {batch.execute_on}."
