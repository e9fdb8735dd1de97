from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from apps.contracts import operations
from apps.contracts.models import Connection, CorrectionFactor, GridFee, SharedGridFee
from apps.contracts.schemas import ConnectionChange, ConnectionForm, SharedGridFeesForm

from .base import ADDRESS, ContractInline, OperatedAdmin, TimelineInline, filled_in


class GridFeeInline(TimelineInline):
    model = GridFee
    fields = ("starts_on", "per_day")
    verbose_name_plural = "own grid fees, in euros without VAT"


class CorrectionFactorInline(TimelineInline):
    model = CorrectionFactor
    fields = ("starts_on", "factor")
    verbose_name_plural = "correction factors, for gas"
    extra = 0


@admin.register(Connection)
class ConnectionAdmin(OperatedAdmin[Connection]):
    list_display = ("ean", "address", "commodity", "status", "capacity", "grid_operator")
    list_filter = ("commodity", "status")
    search_fields = ("ean__exact",)
    ordering = ("ean",)
    fixed_once_added = ("ean", "commodity")
    inlines = (GridFeeInline, CorrectionFactorInline, ContractInline)
    fieldsets = (
        (None, {"fields": ("ean", "commodity", "status", *ADDRESS, "residential")}),
        ("Grid", {"fields": ("grid_operator", "capacity", "off_peak_from", "own_grid_fees")}),
        ("Expected", {"fields": ("expected_yearly_use", "expected_yearly_export")}),
    )

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        if db_field.name in ("street", "city"):
            options["required"] = True
        return super().formfield_for_dbfield(db_field, request, **options)

    @admin.display(ordering="street")
    def address(self, connection: Connection) -> str:
        return connection.address_line

    def add(self, values: dict[str, Any]) -> Connection:
        return operations.add_connections([filled_in(ConnectionForm, _with_fees(values))])[0]

    def change(self, row: Connection, values: dict[str, Any]) -> None:
        operations.change_connection(row.ean, filled_in(ConnectionChange, _with_fees(values)))


def _with_fees(values: dict[str, Any]) -> dict[str, Any]:
    return (
        values if values["grid_fees"] or values["own_grid_fees"] else values | {"grid_fees": None}
    )


@admin.register(SharedGridFee)
class SharedGridFeeAdmin(OperatedAdmin[SharedGridFee]):
    list_display = ("grid_operator", "capacity", "starts_on", "per_day")
    list_filter = ("grid_operator", "capacity")
    fields = list_display
    fixed_once_added = ("grid_operator", "capacity", "starts_on")
    actions = None

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request)

    def add(self, values: dict[str, Any]) -> SharedGridFee:
        fee = {name: values[name] for name in ("starts_on", "per_day")}
        form = filled_in(SharedGridFeesForm, values | {"fees": [fee]})
        return operations.add_shared_grid_fees(form)[0]

    def change(self, row: SharedGridFee, values: dict[str, Any]) -> None:
        self.add(vars(row))

    def delete_model(self, request: HttpRequest, obj: SharedGridFee) -> None:
        operations.remove_shared_grid_fee(obj)
