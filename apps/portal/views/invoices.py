"""Invoices, what lies behind their lines, and the statement."""

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404

from apps.billing import queries as billing
from apps.billing.collection import queries as collection
from apps.billing.documents.queries import InvoiceWording, invoice_pdf, ubl_file
from apps.billing.ledger import queries as ledger
from apps.billing.models import Invoice
from apps.portal import explanations
from apps.portal.queries.invoices import invoices_of
from apps.portal.visits import Visit, portal_page
from kestrel.core.downloads import download
from kestrel.core.spreadsheets import local_csv_download

PER_PAGE = 25


@portal_page
def invoices(visit: Visit) -> HttpResponse:
    page = Paginator(invoices_of(visit.customer.pk), PER_PAGE).get_page(
        visit.request.GET.get("page")
    )
    return visit.page("invoices", "invoices", page=page, **money_of(visit))


@portal_page
def statement(visit: Visit) -> HttpResponse:
    items = ledger.statement_items(visit.customer.pk)
    page = Paginator(items, PER_PAGE).get_page(visit.request.GET.get("page"))
    lines = [(line, explanations.entry_label(line)) for line in ledger.statement_lines(page)]
    return visit.page("statement", "invoices", page=page, lines=lines, **money_of(visit))


def money_of(visit: Visit) -> dict[str, object]:
    customer = visit.customer.pk
    own = collection.position(customer, today=visit.today)
    by_transfer = {due.debt for due in own.dues if not due.by_debit}
    return {
        "balance": ledger.balance(customer),
        "payment": collection.next_payment_of(own),
        "position": own,
        "asked": collection.payable_of(own, own.to_transfer),
        "to_pay": [
            (sentences, bool(debt.failures or debt.reminder))
            for debt, sentences in collection.explain_debts(own, billing.supplier())
            if debt.failures or debt in by_transfer
        ],
    }


@portal_page
def invoice(visit: Visit, number: str) -> HttpResponse:
    found = _own(visit, number)
    own = collection.position(visit.customer.pk, today=visit.today)
    item = ledger.items_of([number]).get()
    return visit.page(
        "invoice",
        "invoices",
        invoice=found,
        wording=InvoiceWording(found),
        position=own,
        payments=collection.explain(item, own, billing.supplier()),
        asked=collection.Payable(own, {item.pk}),
    )


@portal_page
def explain(visit: Visit, number: str, place: int) -> HttpResponseBase:
    found = _own(visit, number)
    if not 1 <= place <= len(found.lines):
        raise Http404
    figures = billing.explain_to_customer(found, place)
    return local_csv_download(f"{found.number}-line-{place}.csv", *figures)


@portal_page
def pdf(visit: Visit, number: str) -> HttpResponse:
    found = _own(visit, number)
    return download(f"{found.number}.pdf", invoice_pdf(found), "application/pdf")


@portal_page
def ubl(visit: Visit, number: str) -> HttpResponse:
    return download(*ubl_file(_own(visit, number)))


def _own(visit: Visit, number: str) -> Invoice:
    return get_object_or_404(invoices_of(visit.customer.pk), number=number)
