"""Bill runs, and the contracts that they hold."""

from datetime import date, timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.html import format_html

from apps.billing import operations
from apps.billing.admin import consequences
from apps.billing.models import BillRun, Hold
from apps.billing.operations import OldCharges
from apps.billing.queries import effects
from apps.contracts.models import Ending
from kestrel.core import notation
from kestrel.core.forms import Consequence
from kestrel.core.modeladmin import DateInput, ReadOnlyAdmin, button, consequence_of, link_to
from kestrel.core.refusals import Refusal
from kestrel.core.spreadsheets import csv_download

MOST_SHOWN = 200
MOST_BILLED_AT_ONCE = 500
FINAL_INVOICE_WITHIN = timedelta(weeks=6)


class RunForm(forms.Form):
    until = forms.DateField(initial=timezone.localdate, widget=DateInput())
    dry_run = forms.BooleanField(required=False, help_text="Count, and issue nothing.")


@admin.register(BillRun)
class BillRunAdmin(ReadOnlyAdmin[BillRun]):
    list_display = ["__str__", "started_at", "started_by", "status", "invoices", "amount", "held"]
    list_per_page = 20
    ordering = ["-id"]
    fields = ["status", "remarks", "started_at", "started_by", "invoices", "amount", "reasons"]

    def get_fields(self, request: HttpRequest, obj: BillRun | None = None) -> Any:
        return [*self.fields, *(["per_contract"] if obj and obj.dry_run else [])]

    def status(self, run: BillRun) -> str:
        done = run.progress
        if done.is_done:
            return f"Done: {done.contracts} checked"
        bar = '<progress value="{0}" max="{1}"></progress> {0} of {1} contracts'
        return format_html(bar, done.checked, done.contracts)

    @admin.display(description="Notes")
    def remarks(self, run: BillRun) -> str | None:
        return " ".join(run.notes) or None

    def invoices(self, run: BillRun) -> str:
        return f"{run.progress.issued}{' (none issued)' if run.dry_run else ''}"

    def amount(self, run: BillRun) -> str:
        return notation.euros(run.progress.total)

    def per_contract(self, run: BillRun) -> str:
        if not run.progress.is_done:
            return "When it is done"
        context = {"amounts": run.largest_amounts(MOST_SHOWN), "most": MOST_SHOWN}
        return render_to_string("admin/billing/amounts.html", context)

    @admin.display(description="Held")
    def held(self, run: BillRun) -> int:
        return run.progress.held

    @admin.display(description="Held")
    def reasons(self, run: BillRun) -> str:
        context = {"held": run.held[:MOST_SHOWN], "count": run.progress.held}
        return render_to_string("admin/billing/held.html", context)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        response = super().render_change_form(request, context, *args, **kwargs)
        if not context["original"].progress.is_done:
            response["Refresh"] = "2"
        return response

    @button("Start a bill run", on="list", form=RunForm, permission="add")
    def start(self, request: HttpRequest, *, until: date, dry_run: bool) -> HttpResponseBase:
        """Issues every correction, settlement and instalment that is due on or before the day."""
        run = operations.start_bill_run(
            until=until, dry_run=dry_run, now=timezone.now(), started_by=str(request.user)
        )
        return redirect("admin:billing_billrun_change", run.pk)

    @consequence_of("start")
    def billing(
        self, request: HttpRequest, target: None, act: object, *, until: date, dry_run: bool
    ) -> Consequence:
        return (
            Consequence("A dry run issues nothing.") if dry_run else consequences.of_bill_run(until)
        )

    @button("Download the amounts", permission="view", when=lambda run: run.dry_run)
    def download(self, request: HttpRequest, run: BillRun) -> HttpResponseBase:
        rows = ([each.contract, each.invoices, each.total] for each in run.amounts())
        return csv_download(f"dry-run-{run.pk}.csv", ["contract", "invoices", "total"], rows)


def _of_billing(ids: list[str], old_charges: OldCharges = OldCharges.WAIT) -> Consequence:
    today = timezone.localdate()
    due = effects.due_on(ids, until=today, today=today, old_charges=old_charges)
    return consequences.of_due(due, "This")


def _waits_for_staff(hold: Hold) -> bool:
    return hold.code == "old_extra_charge"


@admin.register(Hold)
class HoldAdmin(ReadOnlyAdmin[Hold]):
    list_display = ["contract_id", "customer", "why", "since", "final_invoice_by"]
    list_filter = ["code"]
    list_select_related = ["contract__customer"]
    ordering = ["since", "pk"]
    search_fields = ["contract__id__exact", "contract__customer__id__exact"]
    fields = ["held_contract", "customer", "why", "since", "final_invoice_by"]

    @admin.display(description="Contract")
    def held_contract(self, hold: Hold) -> str:
        return link_to(hold.contract)

    def customer(self, hold: Hold) -> str:
        return link_to(hold.contract.customer)

    @admin.display(description="Reason")
    def why(self, hold: Hold) -> str:
        return notation.spelt_out(hold.reason)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Hold]:
        endings = Ending.objects.filter(contract=OuterRef("pk"), revoked_at=None, invoice=None)
        return super().get_queryset(request).annotate(ends_on=Subquery(endings.values("ends_on")))

    @admin.display(ordering="ends_on")
    def final_invoice_by(self, hold: Any) -> date | None:
        return hold.ends_on + FINAL_INVOICE_WITHIN if hold.ends_on else None

    @button("Bill now")
    def bill_now(self, request: HttpRequest, hold: Hold) -> HttpResponseBase:
        """Issues what is due on this contract today, if the cause has been mended."""
        return self._bill(request, [hold.pk])

    @button("Bill the selected contracts now", on="selection")
    def bill_selected(self, request: HttpRequest, holds: QuerySet[Hold]) -> HttpResponseBase:
        """Issues what is due on these contracts today, where the cause has been mended."""
        ids = list(holds.values_list("pk", flat=True)[: MOST_BILLED_AT_ONCE + 1])
        if len(ids) > MOST_BILLED_AT_ONCE:
            raise Refusal(f"For more than {MOST_BILLED_AT_ONCE} contracts, start a bill run.")
        return self._bill(request, ids)

    @button("Charge it", when=_waits_for_staff)
    def charge(self, request: HttpRequest, hold: Hold) -> HttpResponseBase:
        """Issues the correction, although its days are over two years ago."""
        return self._bill(request, [hold.pk], OldCharges.CHARGE)

    @button("Waive it", when=_waits_for_staff)
    def waive(self, request: HttpRequest, hold: Hold) -> HttpResponseBase:
        """The difference counts as charged, and the customer never pays it."""
        return self._bill(request, [hold.pk], OldCharges.WAIVE)

    @consequence_of("bill_now")
    def billing(self, request: HttpRequest, hold: Hold, act: object) -> Consequence:
        return _of_billing([hold.pk])

    @consequence_of("bill_selected")
    def billing_all(self, request: HttpRequest, holds: QuerySet[Hold], act: object) -> Consequence:
        ids = list(holds.values_list("pk", flat=True)[:MOST_BILLED_AT_ONCE])
        return _of_billing(ids)

    @consequence_of("charge")
    def charging(self, request: HttpRequest, hold: Hold, act: object) -> Consequence:
        return _of_billing([hold.pk], OldCharges.CHARGE)

    @consequence_of("waive")
    def waiving(self, request: HttpRequest, hold: Hold, act: object) -> Consequence:
        return Consequence(f"This is given up: {hold.reason}")

    def _bill(
        self, request: HttpRequest, ids: list[str], old_charges: OldCharges = OldCharges.WAIT
    ) -> HttpResponseBase:
        now = timezone.now()
        outcome = operations.bill_contracts(
            ids, until=timezone.localdate(now), now=now, old_charges=old_charges
        )
        self.message_user(request, f"Issued: {outcome.issued}. Still held: {len(outcome.held)}.")
        return redirect("admin:billing_hold_changelist")
