from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone

from apps.billing.fuel_mix import operations
from apps.billing.fuel_mix.models import SOURCES, FuelMix
from apps.billing.fuel_mix.schemas import FuelMixForm
from apps.contracts.admin.base import OperatedAdmin, filled_in
from kestrel.core import notation
from kestrel.core.forms import Consequence
from kestrel.core.modeladmin import button, consequence_of


@admin.register(FuelMix)
class FuelMixAdmin(OperatedAdmin[FuelMix]):
    list_display = ("year", "whose", "mix")
    list_select_related = ("product",)
    list_filter = ("year",)
    ordering = ("-year", "-product")
    fixed_once_added = ("year", "product")
    fields = tuple(FuelMixForm.model_fields)

    @admin.display(description="Of")
    def whose(self, row: FuelMix) -> str:
        return row.product.name if row.product else "All that you supplied"

    def mix(self, row: FuelMix) -> str:
        return ", ".join(f"{SOURCES[x]} {notation.exact(part)}%" for x, part in row.sources.items())

    def add(self, values: dict[str, Any]) -> FuelMix:
        return operations.set_mixes([filled_in(FuelMixForm, values)], today=timezone.localdate())[0]

    def change(self, row: FuelMix, values: dict[str, Any]) -> None:
        self.add(values | {"year": row.year, "product": row.product_id})

    @consequence_of("add", "save")
    def stating(
        self, request: HttpRequest, before: FuelMix | None, act: Callable[[], FuelMix]
    ) -> Consequence:
        row = act()
        when = "" if row.year < timezone.localdate().year else f"From 1 January {row.year + 1}: "
        return Consequence(f"{when}Yearly bills and the portal say, of {row}: {self.mix(row)}.")

    @button("Remove")
    def remove(self, request: HttpRequest, row: FuelMix) -> HttpResponseBase:
        """Issued invoices keep what they said."""
        operations.remove_mix(row.year, row.product_id)
        self.message_user(request, f"The mix of {row} is removed.")
        return redirect("admin:fuel_mix_fuelmix_changelist")
