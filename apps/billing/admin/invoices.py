from datetime import date
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils import timezone

from apps.billing import operations, queries
from apps.billing.admin.consequences import counted
from apps.billing.documents.queries import invoice_file, ubl_file
from apps.billing.models import Invoice, Kind, LineKind, Rating, line_label, unit_label
from apps.billing.rating.lines import vat_on
from apps.contracts.queries import contract as find_contract
from kestrel.core import notation
from kestrel.core.downloads import download
from kestrel.core.forms import Consequence
from kestrel.core.modeladmin import DateInput, ReadOnlyAdmin, button, consequence_of, link_to
from kestrel.core.periods import Period
from kestrel.core.spreadsheets import csv_download


class CreditForm(forms.Form):
    reason = forms.CharField(max_length=500, help_text="The customer sees it.")


class PreviewForm(forms.Form):
    contract = forms.CharField(max_length=64, help_text="Its id.")
    start = forms.DateField(label="From", widget=DateInput())
    end = forms.DateField(label="To", widget=DateInput(), help_text="The first day left out.")


def _table(bill: Invoice | Rating, commodity: str) -> str:
    is_issued = isinstance(bill, Invoice)
    context = {
        "bill": bill,
        "is_issued": is_issued,
        "lines": [(x, line_label(x), unit_label(x, commodity)) for x in bill.lines],
        "vat_lines": bill.vat_lines if isinstance(bill, Invoice) else vat_on(bill.lines),
    }
    return render_to_string("admin/billing/lines.html", context)


@admin.register(Invoice)
class InvoiceAdmin(ReadOnlyAdmin[Invoice]):
    list_display = ["number", "kind", "issued_on", "customer", "contract_id", "days", "total"]
    list_filter = ["kind"]
    ordering = ["-id"]
    search_fields = ["number__exact", "customer__id__exact"]
    search_help_text = "An invoice's number, or the id of a contract or a customer."
    fieldsets = [
        (None, {"fields": ["kind", "addressed_to", "supply", "days", ("issued_on", "due_on")]}),
        ("Amounts", {"fields": ["amounts", "volumes", "next_instalment", "credit"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Invoice]:
        return super().get_queryset(request).select_related("customer").defer("basis")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.explain)
        own = path("<path:object_id>/explain/<int:line>/", view, name="billing_invoice_explain")
        return [own, *super().get_urls()]

    def days(self, invoice: Invoice) -> str:
        return notation.days(invoice.period)

    def addressed_to(self, invoice: Invoice) -> str:
        party = invoice.statement.customer
        return link_to(invoice.customer, ", ".join([party.name, *party.address]))

    def supply(self, invoice: Invoice) -> str:
        stated = invoice.statement
        where = ", ".join([*stated.address, stated.ean])
        return link_to(invoice.contract, f"{invoice.contract_id}: {stated.product} at {where}")

    @admin.display(description="Lines")
    def amounts(self, invoice: Invoice) -> str:
        return _table(invoice, invoice.statement.commodity)

    def volumes(self, invoice: Invoice) -> str | None:
        if (volumes := invoice.statement.volumes) is None:
            return None
        if invoice.statement.commodity == "gas":
            return f"{volumes.imported} m³, of which {volumes.imported_estimated} estimated"
        return (
            f"{volumes.imported} kWh in, of which {volumes.imported_estimated} estimated;"
            f" {volumes.exported} kWh out, of which {volumes.exported_estimated} estimated"
        )

    def next_instalment(self, invoice: Invoice) -> Any:
        return invoice.statement.next_instalment

    @admin.display(description="Credit note")
    def credit(self, invoice: Invoice) -> str | None:
        if invoice.credits:
            return link_to(invoice.credits, f"Cancels {invoice.credits}: {invoice.reason}")
        if invoice.is_credited:
            note = invoice.credit_note
            return link_to(note, f"Canceled by {note}: {note.reason}")
        return None

    def explain(self, request: HttpRequest, object_id: str, line: int) -> HttpResponseBase:
        if not self.has_view_permission(request):
            raise PermissionDenied
        invoice = self.get_object(request, unquote(object_id))
        if invoice is None or not 1 <= line <= len(invoice.lines):
            raise Http404
        return csv_download(f"{invoice}-line-{line}.csv", *queries.explain(invoice, line))

    @button("PDF", permission="view")
    def pdf(self, request: HttpRequest, invoice: Invoice) -> HttpResponseBase:
        return download(*invoice_file(invoice))

    @button("UBL", permission="view")
    def ubl(self, request: HttpRequest, invoice: Invoice) -> HttpResponseBase:
        return download(*ubl_file(invoice))

    @button(
        "Issue a credit note",
        form=CreditForm,
        when=lambda invoice: invoice.kind != Kind.CREDIT_NOTE and not invoice.is_credited,
    )
    def credit_note(self, request: HttpRequest, invoice: Invoice, *, reason: str) -> str:
        """This cancels the invoice for good. The next bill run bills its days again."""
        note = operations.issue_credit_note(invoice.number, reason=reason, now=timezone.now())
        return f"Credit note {note} is issued."

    @consequence_of("credit_note")
    def crediting(
        self, request: HttpRequest, invoice: Invoice, act: object, *, reason: str
    ) -> Consequence:
        age = (timezone.localdate() - invoice.issued_on).days
        then = (
            "It is not invoiced again, so the settlement deducts that much less."
            if invoice.kind == Kind.INSTALMENT
            else "The next bill run bills those days again."
        )
        has_fee = any(line.kind == LineKind.EXIT_FEE for line in invoice.lines)
        if has_fee:
            then += " Its exit fee is not charged again, unless you reopen and end the contract."
        return Consequence(
            f"This credits {notation.euros(invoice.total)} for "
            f"{counted(invoice.period.days, 'day')}, invoiced {counted(age, 'day')} ago. {then}",
            unusual=age > 366 or has_fee,
        )

    @button("Preview", on="list", form=PreviewForm, permission="view")
    def preview(
        self, request: HttpRequest, *, contract: str, start: date, end: date
    ) -> HttpResponseBase:
        """What one invoice for these days would charge, before instalments. Nothing is issued."""
        found, period = find_contract(contract), Period(start, end)
        rating = queries.preview(found, period)
        context = self.admin_site.each_context(request) | {
            "title": f"Preview of {found}, {notation.days(period)}",
            "opts": self.opts,
            "warnings": rating.warnings,
            "table": _table(rating, found.connection.commodity),
        }
        return TemplateResponse(request, "admin/billing/preview.html", context)
