from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from apps.billing.admin import invoices
from apps.billing.documents.queries import invoice_file
from apps.billing.models import Invoice
from kestrel.core.downloads import download
from kestrel.core.modeladmin import button

admin.site.unregister(Invoice)


@admin.register(Invoice)
class InvoiceAdmin(invoices.InvoiceAdmin):
    @button("PDF", permission="view")
    def pdf(self, request: HttpRequest, invoice: Invoice) -> HttpResponse:
        return download(*invoice_file(invoice))
