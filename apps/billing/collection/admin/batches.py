from collections.abc import Callable
from datetime import date
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html

from apps.billing.collection import operations, queries
from apps.billing.collection.models import Batch, Collection, Order, RefundBatch
from kestrel.core.downloads import download
from kestrel.core.forms import Consequence
from kestrel.core.modeladmin import ReadOnlyAdmin, button, consequence_of, panel
from kestrel.core.notation import day, euros

from .forms import CollectForm

MOST_SHOWN = 20


def _is_ready(batch: Batch) -> bool:
    return batch.status == Batch.Status.READY


class BatchAdmin(ReadOnlyAdmin[Batch]):
    kind: Batch.Kind
    list_display = ["id", "execute_on", "count", "total", "status"]
    list_filter = ["status"]
    ordering = ["-created_at"]
    fields = ["status", "execute_on", "total", "contents", "created_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Batch]:
        return super().get_queryset(request).filter(kind=self.kind).defer("file")

    def contents(self, batch: Batch) -> str:
        url = reverse("admin:collection_order_changelist", query={"q": batch.pk})
        link = format_html('<a href="{}">{} in all</a>', url, batch.count)
        if _is_ready(batch) and (outdated := queries.outdated_orders(batch).count()):
            advice = "have been paid, credited, disputed or changed since. Cancel and start again."
            return format_html('{}. <b class="urgent">{} {}</b>', link, outdated, advice)
        return link

    @button("Download", permission="view", when=lambda row: row.status != Batch.Status.CANCELED)
    def download(self, request: HttpRequest, batch: Batch) -> HttpResponse:
        return download(f"{batch}.xml", operations.bank_file(batch), "application/xml")

    @button("Mark as sent", when=_is_ready)
    def mark_sent(self, request: HttpRequest, batch: Batch) -> str:
        """Do this once the bank has taken the file. It can then no longer be canceled."""
        return f"{operations.mark_sent(batch)} is marked as sent."

    @button("Cancel", when=_is_ready)
    def cancel(self, request: HttpRequest, batch: Batch) -> str:
        """Only if the file has not gone to the bank. What is in it can then go into another."""
        return f"{operations.cancel_batch(batch)} is canceled."

    @button("The bank refused it", when=lambda row: row.status == Batch.Status.SENT)
    def release(self, request: HttpRequest, batch: Batch) -> str:
        """What no statement has booked of this file can then go into another."""
        return f"Released: {operations.release_orders(batch.orders.all())}."


@admin.register(Collection)
class CollectionAdmin(BatchAdmin):
    kind = Batch.Kind.COLLECTION

    @button("Collect what is due", on="list", form=CollectForm, permission="add")
    def collect(self, request: HttpRequest, on: date, leave_unusual: bool) -> str:
        """Makes a direct debit file. Nothing is booked until a statement shows the money."""
        batch = operations.collect(on=on, now=timezone.now(), leave_unusual=leave_unusual)
        return f"{batch} collects {batch.total} on {batch.execute_on}."

    @consequence_of("collect")
    def foresee(
        self, request: HttpRequest, target: None, act: Callable[[], str], **form: Any
    ) -> Consequence:
        proposal = operations.proposed_debits(**form, today=timezone.localdate())
        odd = {order.customer_id: order.unusual for order in proposal.orders if order.unusual}
        lines = [f"Customer {pk}: {why}." for pk, why in list(odd.items())[:MOST_SHOWN]]
        if len(odd) > MOST_SHOWN:
            lines.append(f"And {len(odd) - MOST_SHOWN} more unusual customers.")
        total = euros(sum(order.amount for order in proposal.orders))
        lines.append(f"Debits on {day(proposal.day)}: {proposal.debits}, for {total} in all.")
        return Consequence("\n".join(lines), unusual=bool(odd))

    @panel("admin/collection/unusual.html")
    def unusual_debits(self, request: HttpRequest, batch: Batch) -> dict[str, Any] | None:
        found = queries.unusual_in(batch)
        return {"unusual": found} if found else None


@admin.register(RefundBatch)
class RefundBatchAdmin(BatchAdmin):
    kind = Batch.Kind.REFUNDS
    list_display = [*BatchAdmin.list_display, "approved_by"]
    fields = [*BatchAdmin.fields, "approved_by"]


@admin.register(Order)
class OrderAdmin(ReadOnlyAdmin[Order]):
    list_display = ["id", "customer", "invoice", "amount", "status", "return_reason", "unusual"]
    list_filter = ["status", "batch__kind"]
    list_select_related = ["customer", "item__entry"]
    search_fields = ["id__startswith", "customer__id__exact"]
    search_help_text = "A file's id, an end-to-end id or a customer's id"
    fields = [
        "id",
        "customer",
        "invoice",
        "amount",
        "status",
        "return_reason",
        "iban",
        "mandate",
        "joint_id",
        "joint_amount",
    ]

    def get_ordering(self, request: HttpRequest) -> list[str]:
        """A file's debits are numbered with the unusual ones first."""
        return ["id"] if request.GET.get("q") else ["-id"]

    def invoice(self, order: Order) -> str | None:
        return order.item.entry.reference if order.item else None

    @button("The bank refused these", on="selection")
    def release(self, request: HttpRequest, orders: QuerySet[Order]) -> str:
        """For those that it left out without booking a return. A joint debit goes as a whole."""
        return f"Released: {operations.release_orders(orders)}."
