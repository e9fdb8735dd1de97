"""The supplier's details, the tax table and the schedule."""

from collections.abc import Callable
from typing import Any, TypeVar

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from pydantic import ValidationError
from pydantic.alias_generators import to_snake

from apps.billing import operations, schemas
from apps.billing.admin.consequences import USUAL_CHANGE_BY_TAXES, of_new_terms
from apps.billing.models import Schedule, Supplier, TaxRow
from apps.billing.rating.terms import Band
from apps.contracts.models import Contract
from apps.contracts.schemas import Address
from kestrel.core import notation
from kestrel.core.forms import Consequence
from kestrel.core.modeladmin import KestrelAdmin, button, consequence_of
from kestrel.core.refusals import Refusal
from kestrel.core.schema import Schema

Form = TypeVar("Form", bound=Schema)


def _checked(schema: type[Form], values: dict[str, Any]) -> Form:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        field = to_snake(str(problem["loc"][0])).replace("_", " ")
        raise Refusal(f"{field}: {problem['msg'].removeprefix('Value error, ')}") from None


@admin.register(Supplier)
class SupplierAdmin(KestrelAdmin[Supplier]):
    list_display = ["name", "vat_id", "iban"]
    fieldsets = [
        (None, {"fields": ["name", "email", "phone", "website", "vat_id", "chamber_of_commerce"]}),
        ("Address", {"fields": ["street", "number", "postcode", "city"]}),
        ("Bank", {"fields": ["iban", "bic", "creditor_id"]}),
    ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return super().has_add_permission(request) and not Supplier.objects.exists()

    def save_model(self, request: HttpRequest, obj: Supplier, form: Any, change: bool) -> None:
        values = dict(form.cleaned_data)
        values["address"] = {name: values.pop(name) for name in Address.model_fields}
        operations.set_supplier(_checked(schemas.SupplierForm, values))


class BandsField(forms.CharField):
    def __init__(self, unit: str) -> None:
        help_text = f"A line per band: up to how many {unit} a year, a colon, and the rate."
        super().__init__(widget=forms.Textarea({"rows": 4}), help_text=help_text)

    def clean(self, value: Any) -> list[dict[str, str]]:
        lines = [line.partition(":") for line in super().clean(value).splitlines() if line.strip()]
        if not all(colon for _, colon, _ in lines):
            raise forms.ValidationError("Write each band like this: 10000: 0.09161")
        return [{"up_to": up_to.strip(), "rate": rate.strip()} for up_to, _, rate in lines]


def _written(bands: tuple[Band, ...] | None, separator: str = "\n") -> str:
    return separator.join(f"{band.up_to}: {band.rate}" for band in bands or ())


class ShareField(forms.DecimalField):
    widget = forms.TextInput

    def to_python(self, value: Any) -> Any:
        text = str(value or "").strip()
        number = super().to_python(text.removesuffix("%"))
        return number / 100 if number and text.endswith("%") else number


class TaxRowForm(forms.ModelForm[TaxRow]):
    vat = ShareField(label="VAT", help_text="With the percent sign, such as 21%.")
    electricity_bands = BandsField("kWh")
    gas_bands = BandsField("m³")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.initial.get("vat") is not None:
            self.initial["vat"] = notation.percent(self.initial["vat"])
        self.initial["electricity_bands"] = _written(self.instance.electricity)
        self.initial["gas_bands"] = _written(self.instance.gas)


@admin.register(TaxRow)
class TaxRowAdmin(KestrelAdmin[TaxRow]):
    form = TaxRowForm
    list_display = ["starts_on", "status", "vat_rate", "netting", "reduction_per_year", "rates"]

    def get_readonly_fields(self, request: HttpRequest, obj: TaxRow | None = None) -> list[str]:
        return ["starts_on"] if obj else []

    def get_fields(self, request: HttpRequest, obj: TaxRow | None = None) -> list[Any]:
        may_edit = obj is None or self.has_change_permission(request, obj)
        bands = ["electricity_bands", "gas_bands"] if may_edit else ["rates"]
        netting = ["netting", "feed_in_minimum"]
        return [
            "starts_on",
            "provisional",
            "vat" if may_edit else "vat_rate",
            "reduction_per_year",
            *bands,
            *netting,
        ]

    def status(self, row: TaxRow) -> str:
        return "Provisional" if row.provisional else "Confirmed"

    @admin.display(description="VAT")
    def vat_rate(self, row: TaxRow) -> str:
        return notation.percent(row.vat)

    def rates(self, row: TaxRow) -> str:
        return f"kWh up to {_written(row.electricity, ', ')}; m³ up to {_written(row.gas, ', ')}"

    def save_model(self, request: HttpRequest, obj: TaxRow, form: Any, change: bool) -> None:
        values = {name.removesuffix("_bands"): value for name, value in form.cleaned_data.items()}
        row = _checked(schemas.TaxRowForm, values | {"starts_on": obj.starts_on})
        obj.pk = operations.set_tax_row(row).pk

    @consequence_of("add", "save", "confirm", "remove")
    def repricing(
        self, request: HttpRequest, row: TaxRow | None, act: Callable[[], object]
    ) -> Consequence:
        return of_new_terms(Contract.objects.all(), act, usual_change=USUAL_CHANGE_BY_TAXES)

    @button("Confirm", when=lambda row: row.provisional)
    def confirm(self, request: HttpRequest, row: TaxRow) -> str:
        """Check these figures against the law first. Settlements that wait for them then go out."""
        operations.confirm_tax_rows([row.starts_on])
        return f"The taxes from {notation.day(row.starts_on)} are confirmed."

    @button("Remove")
    def remove(self, request: HttpRequest, row: TaxRow) -> HttpResponseBase:
        """The row before it then applies to its days, and invoices for those are corrected."""
        operations.remove_tax_row(row.starts_on)
        self.message_user(request, f"The taxes from {notation.day(row.starts_on)} are removed.")
        return redirect("admin:billing_taxrow_changelist")


@admin.register(Schedule)
class ScheduleAdmin(KestrelAdmin[Schedule]):
    list_display = ["__str__", "last_run_on"]
    readonly_fields = ["last_run_on"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Schedule, form: Any, change: bool) -> None:
        operations.set_schedule(enabled=obj.enabled, at=obj.at)
