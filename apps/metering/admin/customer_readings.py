"""The readings that wait for staff, and the contracts that still need one."""

from datetime import date
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html

from apps.metering import operations, queries
from apps.metering.models import CustomerReading, UnreadContract
from kestrel.core import notation
from kestrel.core.modeladmin import ReadOnlyAdmin, button, link_to
from kestrel.core.notation import spelt_out
from kestrel.core.refusals import Refusal


def is_waiting(sent: CustomerReading) -> bool:
    return sent.is_waiting


@admin.register(CustomerReading)
class CustomerReadingAdmin(ReadOnlyAdmin[CustomerReading]):
    list_display = ["__str__", "shows", "status", "sent_at"]
    list_filter = ["status"]
    search_fields = ["contract__id__exact", "contract__connection__ean__exact"]
    search_help_text = "A contract or a whole EAN"
    fields = ["contract", "read_at", "shows", "status", "sent_at", "doubt", "look_at"]

    def shows(self, sent: CustomerReading) -> str:
        return "; ".join(
            f"{name.replace('_', ' ')} {notation.exact(value)}"
            for name, value in sorted(sent.values.items())
        )

    def doubt(self, sent: CustomerReading) -> str:
        if not sent.is_waiting:
            return "-"
        try:
            assessment = queries.assess_waiting_reading(sent, now=timezone.now())
        except Refusal as refusal:
            return spelt_out(refusal)
        said = " ".join([*map(str, assessment.uses), *assessment.remarks])
        return said or "It differs from another reading of that day, which it would correct."

    def look_at(self, sent: CustomerReading) -> str:
        url = reverse("admin:metering_registerreading_changelist")
        ean = sent.contract.connection_id
        return format_html('<a href="{}?q={}">This meter\'s other readings</a>', url, ean)

    @button("Accept", when=is_waiting)
    def accept(self, request: HttpRequest, sent: CustomerReading) -> str:
        """The reading is right. It counts, and the next bill run takes it along."""
        operations.accept_reading(sent, now=timezone.now())
        return "The reading counts."

    @button("Reject", when=is_waiting)
    def reject(self, request: HttpRequest, sent: CustomerReading) -> str:
        """The reading is wrong. The customer is mailed for another, unless they have sent one."""
        operations.reject_reading(sent)
        return "The reading has been rejected."


class YearEndFilter(admin.SimpleListFilter):
    title, parameter_name = "1 January of", "year"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        last = queries.year_end(timezone.localdate()).year
        return [(str(year), str(year)) for year in range(last, last - 3, -1)]

    def value(self) -> str:
        years = [year for year, _ in self.lookup_choices]
        return str(super().value() if super().value() in years else years[0])

    def choices(self, changelist: Any) -> Any:
        return list(super().choices(changelist))[1:]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        day, today = date(int(self.value()), 1, 1), timezone.localdate()
        return queryset.filter(pk__in=queries.contracts_without_reading(day, today=today))


@admin.register(UnreadContract)
class UnreadContractAdmin(ReadOnlyAdmin[UnreadContract]):
    list_display = ["id", "whose", "email", "meter_at"]
    list_display_links = None
    list_filter = [YearEndFilter, "connection__commodity"]
    list_select_related = ["customer", "connection"]
    search_fields = ["id__exact", "connection__ean__exact"]
    ordering = ["id"]
    fields = ["id", "whose", "meter_at"]

    @admin.display(description="Customer")
    def whose(self, contract: UnreadContract) -> str:
        return link_to(contract.customer)

    @admin.display(description="E-mail")
    def email(self, contract: UnreadContract) -> str:
        return contract.customer.email or "No address, so not asked"

    @admin.display(description="Connection")
    def meter_at(self, contract: UnreadContract) -> str:
        return link_to(contract.connection)
