from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.utils import quote
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.html import format_html_join

from apps.contracts import operations, queries
from apps.contracts.models import Contract, Ending, Product
from apps.contracts.schemas import (
    ContractChange,
    ContractIn,
    ExtraList,
    MoveIn,
    NextProductIn,
    NoticeIn,
)
from kestrel.core import notation
from kestrel.core.modeladmin import (
    OptionalReasonForm,
    ReadOnlyInline,
    ReasonForm,
    button,
    day_field,
    link_to,
)

from .base import OperatedAdmin, filled_in
from .extras import ExtraInline
from .moves import MoveForm


class ContractForm(forms.ModelForm[Contract]):
    id = forms.CharField(required=False, help_text="Leave empty to have one made up.")
    signed_on = day_field("Signed on", required=False, help_text="Today, or an earlier start.")


class NoticeForm(OptionalReasonForm):
    on = day_field("First day without supply")
    waive_exit_fee = forms.BooleanField(required=False)
    field_order = ["on"]


class NextProductForm(forms.Form):
    product = forms.ModelChoiceField(Product.objects.order_by("name"))
    starts_on = day_field("From")
    fixed_until = day_field("Fixed until", required=False)


class InvoicingForm(forms.Form):
    invoicing = forms.ChoiceField(choices=Contract.Invoicing.choices)
    invoicing_from = day_field("From")
    instalment = forms.DecimalField(
        required=False, help_text="Per month, with VAT. Only yearly invoicing charges it."
    )


class EndingInline(ReadOnlyInline):
    model = Ending
    fields = ("cause", "reason", "created_at", "revoked_at", "revoked_reason")
    ordering = ("-created_at",)


def _is_running(contract: Contract) -> bool:
    return contract.ends_on is None or contract.ends_on > timezone.localdate()


def _notice_of(contract: Contract) -> dict[str, Any]:
    ending = queries.standing_endings([contract.pk]).get(contract.pk)
    if ending is None or ending.cause != Ending.Cause.NOTICE:
        return {}
    return {"on": ending.ends_on, "waive_exit_fee": ending.exit_fee_waived}


def _other_invoicing(contract: Contract) -> dict[str, Any]:
    return {
        "invoicing": next(x for x in Contract.Invoicing.values if x != contract.invoicing),
        "invoicing_from": max(timezone.localdate().replace(day=1), contract.invoicing_from),
        "instalment": contract.instalment,
    }


@admin.register(Contract)
class ContractAdmin(OperatedAdmin[Contract]):
    list_display = ("id", "customer", "connection", "product", "starts_on", "ends_on", "invoicing")
    list_select_related = ("customer", "connection", "product")
    list_filter = ("invoicing", "product", ("ends_on", admin.EmptyFieldListFilter))
    search_fields = ("customer__id__exact",)
    ordering = ("id",)
    autocomplete_fields = ("customer", "connection")
    fixed_once_added = (*list_display, "signed_on", "related", "invoicing_since")
    inlines = (
        ExtraInline,
        EndingInline,
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Contract]:
        """One that was voided is in no list, but its invoices still lead to its page."""
        is_one_page = request.resolver_match and "object_id" in request.resolver_match.kwargs
        found = Contract.of_any_status.exclude(status=Contract.Status.RESERVED)
        return found if is_one_page else super().get_queryset(request)

    def why_locked(self, row: Contract) -> str:
        if row.status == Contract.Status.CANCELED:
            return f"This contract was canceled or voided, and supplies no day. {row.void_reason}"
        return (
            "Its customer is anonymised, so nothing can be changed."
            if row.customer.anonymised_at
            else ""
        )

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **options: Any) -> Any:
        options["form"] = self.form if obj else ContractForm
        return super().get_form(request, obj, *args, **options)

    def get_fields(self, request: HttpRequest, obj: Contract | None = None) -> Any:
        related = ["related"] if obj else []
        since = ["invoicing_since"] if obj and obj.invoicing_changes else []
        return [*self.list_display, *since, "instalment", "fixed_until", "signed_on", *related]

    @admin.display(description="Invoiced so from")
    def invoicing_since(self, contract: Contract) -> str:
        return notation.day(contract.invoicing_from)

    def related(self, contract: Contract) -> str:
        found: list[tuple[str, Any]] = [("Follows", contract.follows)] if contract.follows else []
        found += [("Followed by", each) for each in contract.successors.all()]
        found += [("Part of", leg.move) for leg in contract.move_legs.select_related("move")]
        lines = [(words, link_to(row)) for words, row in found]
        return format_html_join("", "<div>{} {}</div>", lines) or "-"

    def add(self, values: dict[str, Any]) -> Contract:
        form = filled_in(ContractIn, values | {"ean": values["connection"]})
        return operations.add_contracts([form], now=timezone.now())[0]

    def change(self, row: Contract, values: dict[str, Any]) -> None:
        operations.change_contract(row.id, filled_in(ContractChange, values))
        if "extras" in values:
            notice = operations.Notice(today=timezone.localdate())
            operations.set_extras(row, filled_in(ExtraList, values).extras, notice)

    @button("Move house", form=MoveForm, when=_is_running)
    def move_house(self, request: HttpRequest, contract: Contract, **values: Any) -> Any:
        """The new address is reserved now. The move itself waits for the day of moving out."""
        form = filled_in(MoveIn, values | {"contract": contract})
        move = operations.announce_move(form, now=timezone.now())
        for warning in queries.move_warnings(move):
            self.message_user(request, warning, messages.WARNING)
        return redirect("admin:contracts_move_change", move.pk)

    @button("Change product", form=NextProductForm, when=_is_running)
    def change_product(self, request: HttpRequest, contract: Contract, **values: Any) -> Any:
        """This contract is settled up to that day, with no exit fee, and a new one follows it."""
        successor = operations.change_product_of(
            contract.id, filled_in(NextProductIn, values), now=timezone.now()
        )
        self.message_user(request, f"{contract} goes on as {successor}.")
        return redirect("admin:contracts_contract_change", quote(successor.id))

    @button("Change invoicing", form=InvoicingForm, when=_is_running, initial=_other_invoicing)
    def change_invoicing(self, request: HttpRequest, contract: Contract, **values: Any) -> str:
        """The days before are settled on that day, and the settlement year runs on. To undo a
        change, choose the other way of invoicing from the same day."""
        changed = operations.change_contract(contract.id, filled_in(ContractChange, values))
        since = notation.day(changed.invoicing_from)
        return f"{contract} is invoiced {changed.invoicing} from {since}."

    @button(
        "End",
        form=NoticeForm,
        when=lambda contract: _is_running(contract) or bool(_notice_of(contract)),
        initial=_notice_of,
    )
    def end(self, request: HttpRequest, contract: Contract, **values: Any) -> str:
        """The final reading and the final invoice follow once that day has come."""
        notice = filled_in(NoticeIn, values)
        ending = operations.end_contract(contract.id, **vars(notice), now=timezone.now())
        fee = ", with no exit fee" if ending.exit_fee_waived else ""
        return f"{contract} ends on {notation.day(ending.ends_on)}{fee}."

    @button("Reopen", form=OptionalReasonForm, when=lambda contract: contract.ends_on is not None)
    def reopen(self, request: HttpRequest, contract: Contract, reason: str) -> str:
        """Reverses the ending, or withdraws a change of product. A final invoice is credited."""
        ends_on = operations.reopen_contract(contract.id, reason=reason, now=timezone.now()).ends_on
        return f"{contract} is open again{f', up to {notation.day(ends_on)}' if ends_on else ''}."

    @button(
        "Cancel (cooling off)", when=lambda row: queries.is_cooling_off(row, timezone.localdate())
    )
    def cancel(self, request: HttpRequest, contract: Contract) -> Any:
        """Free of charge. Days that have been supplied already are billed as usual."""
        operations.cancel_in_cooling_off(contract.id, now=timezone.now())
        self.message_user(request, f"{contract} is canceled.")
        return redirect("admin:contracts_customer_change", quote(contract.customer_id))

    @button("Void", form=ReasonForm)
    def void(self, request: HttpRequest, contract: Contract, reason: str) -> Any:
        """For a contract that was entered by mistake. Enter the right one afterwards."""
        operations.void_contract(contract.id, reason=reason, now=timezone.now())
        self.message_user(request, f"{contract} is void, and its connection is free.")
        return redirect("admin:contracts_customer_change", quote(contract.customer_id))
