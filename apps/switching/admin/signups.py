from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html_join

from apps.switching import operations, queries
from apps.switching.models import SignUp, Supply
from kestrel.core.modeladmin import ReadOnlyInline, button, link_to

from .base import MarketAdmin


class SupplyInline(ReadOnlyInline):
    model = Supply
    fields = readonly_fields = ("product", "ean", "yearly_use", "asked", "contract")

    def asked(self, supply: Supply) -> str:
        requests = supply.requests.order_by("pk")
        lines = [(link_to(each), each.get_status_display().lower()) for each in requests]
        return format_html_join("", "<div>{}: {}</div>", lines) or "-"


@admin.register(SignUp)
class SignUpAdmin(MarketAdmin[SignUp]):
    list_display = ("name", "address", "starts_on", "reason", "status", "created_at")
    list_filter = ("status", "reason")
    search_fields = ("name", "email", "postcode", "id__exact", "supplies__ean__exact")
    fields = (
        *("status", "name", "email", "address", "reason", "starts_on"),
        *("quarter_hour_consent", "customer", "created_at"),
    )
    inlines = (SupplyInline,)

    def get_queryset(self, request: HttpRequest) -> QuerySet[SignUp]:
        return queries.signups()

    def address(self, signup: SignUp) -> str:
        return signup.address_line

    @button("Withdraw", when=lambda signup: queries.can_withdraw(signup, timezone.localdate()))
    def withdraw(self, request: HttpRequest, signup: SignUp) -> str:
        """At the customer's request, and free of charge. Days that were supplied are billed."""
        operations.withdraw(signup.pk, now=timezone.now())
        return "The sign-up is withdrawn."
