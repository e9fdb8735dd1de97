"""A customer's statement, and what staff can do about it."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from apps.billing.collection import operations, queries
from apps.billing.collection.models import Debtor
from apps.billing.ledger import queries as ledger
from apps.billing.models import Supplier
from apps.contracts import queries as contracts
from kestrel.core.forms import Consequence
from kestrel.core.modeladmin import ReadOnlyAdmin, button, consequence_of, link_to
from kestrel.core.notation import day, euros, iban

from .forms import DayForm, GoodwillForm, HoldForm, PlanForm, RetryForm, ReversalForm, WriteOffForm

STANDINGS: dict[str, Callable[[date], QuerySet[Any]]] = {
    "overdue": lambda today: queries.overdue(today).values("customer"),
    "decide": queries.awaiting_decision,
    "refused": queries.refused_debits,
    "unusual": queries.awaiting_review,
    "credit": lambda today: queries.awaiting_refund(),
}


def _reversible(debtor: Debtor) -> list[tuple[int, str]]:
    return [
        (item.pk, f"{item} of {day(item.entry.dated_on)}: {euros(left)}. {item.entry.description}")
        for item, left in ledger.reversible(debtor.pk).items()
    ]


def _has_stopped_debits(debtor: Debtor) -> bool:
    own = queries.position(debtor.pk, today=timezone.localdate())
    return bool(own.mandate) and any(d.failures and not own.can_debit(d) for d in own.debts)


class StandingFilter(admin.SimpleListFilter):
    title = parameter_name = "standing"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        return [
            ("overdue", "Overdue"),
            ("decide", "Past the last reminder"),
            ("refused", "Refused a debit"),
            ("unusual", "Unusual debit due"),
            ("credit", "In credit, to refund"),
        ]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Debtor]) -> QuerySet[Debtor]:
        find = STANDINGS.get(self.value() or "")
        return queryset.filter(pk__in=find(timezone.localdate())) if find else queryset


@admin.register(Debtor)
class DebtorAdmin(ReadOnlyAdmin[Debtor]):
    change_form_template = "admin/collection/debtor.html"
    list_display = ["id", "name", "iban", "balance"]
    list_filter = [StandingFilter]
    ordering = ["id"]
    search_fields = ["id__exact"]
    fields = ["customer", "balance", "next_payment", "mandate"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Debtor]:
        return super().get_queryset(request).annotate(owes=ledger.balance_annotation())

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        customer_id = context["original"].pk
        own = queries.position(customer_id, today=timezone.localdate())
        context |= {
            "position": own,
            "figures": [
                ("At the bank", own.at_bank),
                ("Being refunded", own.refunding),
                ("In a plan", own.in_plan),
                ("Disputed", own.disputed),
                ("Written off", own.written_off),
                ("Still to be billed again", own.awaiting_rebill),
                ("To refund", own.refundable),
            ],
            "told": queries.explain_debts(own, Supplier.objects.first()),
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
        post = (
            "" if debtor.post_email else " It counts once you have posted it: see Letters to post."
        )
        return f"Reminder {sent.level} asks for {sent.amount} by {sent.pay_by}.{post}"

    @button("Agree a plan", form=PlanForm)
    def agree_plan(self, request: HttpRequest, debtor: Debtor, **form: Any) -> str:
        """The customer gets the terms by mail. Reminders pause until two weeks after the last."""
        return f"{operations.agree_plan(debtor.pk, **form, today=timezone.localdate())} is agreed."

    @button("Hold or dispute", form=HoldForm)
    def hold(self, request: HttpRequest, debtor: Debtor, **form: Any) -> str:
        """Pauses reminders until it is lifted."""
        return f"{operations.place_hold(debtor.pk, **form, today=timezone.localdate())} is placed."

    @button("Allow debits again", form=RetryForm, when=_has_stopped_debits)
    def allow_debits(self, request: HttpRequest, debtor: Debtor, invoice: str) -> str:
        """Do this once the customer has agreed, or has lifted the block at their bank."""
        operations.allow_debits(debtor.pk, invoice=invoice, today=timezone.localdate())
        return "A next collection may debit it again."

    @button("Set off")
    def set_off(self, request: HttpRequest, debtor: Debtor) -> str:
        """Sets credit against debts and write-offs now, and closes any canceled invoice."""
        operations.set_off([debtor.pk], on=timezone.localdate())
        return "The open items are up to date."

    @button("Give goodwill", form=GoodwillForm)
    def goodwill(self, request: HttpRequest, debtor: Debtor, no_vat: bool, **form: Any) -> str:
        """The customer can see the reason."""
        today = timezone.localdate()
        operations.grant_goodwill(debtor.pk, **form, with_vat=not no_vat, today=today)
        return f"Credited {form['amount']}."

    @button("Write off", form=WriteOffForm)
    def write_off(self, request: HttpRequest, debtor: Debtor, **form: Any) -> str:
        """The customer can see the reason. Money that comes in after all recovers it."""
        return f"Wrote off {operations.write_off(debtor.pk, **form, today=timezone.localdate())}."

    @button(
        "Take back goodwill or a write-off",
        form=ReversalForm,
        when=lambda debtor: bool(_reversible(debtor)),
        initial=lambda debtor: {"choices": _reversible(debtor)},
    )
    def reverse(self, request: HttpRequest, debtor: Debtor, **form: Any) -> str:
        """The customer owes it again, and its VAT is due again."""
        amount = operations.reverse_adjustment(debtor.pk, **form, today=timezone.localdate())
        return f"Took back {amount}."

    @consequence_of("goodwill", "write_off", "reverse")
    def foresee_balance(
        self, request: HttpRequest, debtor: Debtor, act: Callable[[], str], **form: Any
    ) -> Consequence:
        before = ledger.balance(debtor.pk)
        act()
        after = ledger.balance(debtor.pk)
        text = f"The balance goes from {euros(before)} to {euros(after)}."
        if refundable := queries.position(debtor.pk, today=timezone.localdate()).refundable:
            text += f" {euros(refundable)} can then be refunded."
        return Consequence(text, unusual=before - after >= settings.KESTREL_UNUSUAL_DEBIT)

    @consequence_of("agree_plan")
    def foresee_plan(
        self, request: HttpRequest, debtor: Debtor, act: Callable[[], str], **form: Any
    ) -> Consequence:
        act()
        plan = debtor.payment_plans.latest("pk")
        terms = [f"{day(term.due_on)}: {euros(term.amount)}" for term in plan.terms.all()]
        return Consequence("\n".join([f"The plan is for {euros(plan.amount)}.", *terms]))

    @consequence_of("approve_refunds")
    def foresee_refunds(
        self, request: HttpRequest, debtors: QuerySet[Debtor], act: Callable[[], str], on: date
    ) -> Consequence:
        ids = list(debtors.values_list("pk", flat=True))
        orders = operations.proposed_refunds(ids, today=timezone.localdate())
        orders.sort(key=lambda order: -order.amount)
        lines = [f"{o.customer}: {euros(o.amount)} to {iban(o.iban)}" for o in orders]
        total = f"Refunds: {len(orders)}, for {euros(sum(o.amount for o in orders))} in all."
        is_large = orders[0].amount >= settings.KESTREL_UNUSUAL_DEBIT
        return Consequence("\n".join([total, *lines]), unusual=is_large)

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
