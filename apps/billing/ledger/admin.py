from decimal import Decimal
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from apps.billing.ledger import operations, queries
from apps.billing.ledger.models import Account, ClosedMonth, Entry, Posting
from kestrel.core import notation
from kestrel.core.modeladmin import KestrelAdmin, ReadOnlyAdmin, ReadOnlyInline


@admin.register(Account)
class AccountAdmin(KestrelAdmin[Account]):
    list_display = ["code", "name", "role"]
    readonly_fields = ["role"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Account, form: Any, change: bool) -> None:
        operations.rename_account(obj.role, code=obj.code, name=obj.name)


class PostingInline(ReadOnlyInline):
    model = Posting
    fields = readonly_fields = ("role", "detail", "quantity", "vat", "debit", "credit")

    @admin.display(description="VAT rate")
    def vat(self, posting: Posting) -> str:
        return "" if posting.vat_rate is None else notation.percent(posting.vat_rate)

    def debit(self, posting: Posting) -> Decimal | str:
        return posting.amount if posting.amount >= 0 else ""

    def credit(self, posting: Posting) -> Decimal | str:
        return -posting.amount if posting.amount < 0 else ""


@admin.register(Entry)
class EntryAdmin(ReadOnlyAdmin[Entry]):
    list_display = ["id", "booked_on", "kind", "reference", "customer", "description", "amount"]
    list_filter = ["kind"]
    list_select_related = ["customer", "item"]
    search_fields = ["reference"]
    search_help_text = "A reference, or a customer's id"
    inlines = [PostingInline]

    @admin.display(description="For the customer")
    def amount(self, entry: Entry) -> Decimal | None:
        return entry.item.amount if hasattr(entry, "item") else None

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Entry], search_term: str
    ) -> tuple[QuerySet[Entry], bool]:
        if term := search_term.strip():
            found = queries.entries_referred_to([term]).values("pk")
            own = Entry.objects.filter(item__customer=term).values("pk")
            queryset = queryset.filter(pk__in=found.union(own))
        return queryset, False


@admin.register(ClosedMonth)
class ClosedMonthAdmin(ReadOnlyAdmin[ClosedMonth]):
    list_display = ["__str__", "closed_at"]
