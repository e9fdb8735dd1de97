from decimal import Decimal

from django.contrib import admin
from django.db.models import QuerySet, Sum
from django.http import HttpRequest
from django.utils import timezone

from apps.billing.collection import operations
from apps.billing.collection.models import OnlinePayment, Payout
from kestrel.core.modeladmin import ReadOnlyAdmin, button

from .forms import FeesForm


@admin.register(OnlinePayment)
class OnlinePaymentAdmin(ReadOnlyAdmin[OnlinePayment]):
    list_display = ("created_at", "customer", "amount", "description", "status", "charged_back")
    list_filter = ["status"]
    list_select_related = ["customer"]
    ordering = ["-created_at"]
    search_fields = ["customer__id__exact", "reference__exact", "description"]
    search_help_text = "A customer's id, the provider's id or an invoice number"
    fields = (*list_display, "refunded", "provider", "reference", "check_at", "failure")

    @button("Ask the provider", when=lambda payment: bool(payment.reference))
    def ask(self, request: HttpRequest, payment: OnlinePayment) -> str:
        """Books what has happened since it was last asked."""
        operations.check_payment(payment, now=timezone.now())
        return f"The provider says that it is {payment.status}."


@admin.register(Payout)
class PayoutAdmin(ReadOnlyAdmin[Payout]):
    list_display = ("reference", "paid_out_on", "amount", "on_statements", "fees")
    list_filter = [("fees", admin.EmptyFieldListFilter)]
    ordering = ["-paid_out_on"]
    search_fields = ["reference"]
    fields = list_display

    def get_queryset(self, request: HttpRequest) -> QuerySet[Payout]:
        return super().get_queryset(request).annotate(arrived=Sum("lines__amount"))

    def on_statements(self, payout: Payout) -> Decimal | None:
        return getattr(payout, "arrived", None)

    @button("Enter the fees", form=FeesForm, initial=lambda payout: {"fees": payout.fees})
    def enter_fees(self, request: HttpRequest, payout: Payout, fees: Decimal) -> str:
        """From the provider's report of this payout. They replace what was entered before."""
        operations.set_fees(payout, fees)
        return f"{payout} has {fees} in fees."
