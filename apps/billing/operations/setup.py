"""The supplier's details, the tax table and the schedule."""

from collections.abc import Collection, Sequence
from datetime import date, time

from django.db import connection, transaction

from apps.billing.models import Schedule, Supplier, TaxRow
from apps.billing.rating.terms import Band
from apps.billing.schemas import SupplierForm, TaxRowForm
from kestrel.core.refusals import Conflict


class LastTaxRow(Conflict):
    pass


def set_supplier(form: SupplierForm) -> Supplier:
    values = form.model_dump(exclude={"address"}) | form.address.model_dump()
    return Supplier.objects.update_or_create(pk=1, defaults=values)[0]


@transaction.atomic
def replace_tax_rows(forms: Sequence[TaxRowForm]) -> None:
    """The next bill run corrects the days that were billed on other figures."""
    with connection.cursor() as cursor:
        cursor.execute("LOCK billing_taxrow IN SHARE ROW EXCLUSIVE MODE")
    TaxRow.objects.exclude(starts_on__in=[form.starts_on for form in forms]).delete()
    for form in forms:
        set_tax_row(form)


def set_tax_row(form: TaxRowForm) -> TaxRow:
    """Adds it, or replaces the row that starts on the same day."""
    values = form.model_dump()
    for commodity in ("electricity", "gas"):
        values[commodity] = tuple(Band(**band) for band in values[commodity])
    return TaxRow.objects.update_or_create(starts_on=form.starts_on, defaults=values)[0]


@transaction.atomic
def remove_tax_row(starts_on: date) -> None:
    if not TaxRow.objects.select_for_update().exclude(starts_on=starts_on):
        raise LastTaxRow("The table needs at least one row.")
    TaxRow.objects.filter(starts_on=starts_on).delete()


def confirm_tax_rows(days: Collection[date] | None = None) -> int:
    """The rows that start on these days, or all. Returns how many were provisional."""
    rows = TaxRow.objects.filter(provisional=True)
    return (rows if days is None else rows.filter(starts_on__in=days)).update(provisional=False)


def set_schedule(*, enabled: bool, at: time) -> None:
    Schedule.objects.update_or_create(pk=1, defaults={"enabled": enabled, "at": at})
