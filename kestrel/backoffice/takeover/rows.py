"""What one row of each table asks for, in the forms that the apps' operations take."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import StrEnum
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_snake

from apps.billing.collection.operations import TakenOverItem
from apps.billing.fuel_mix.models import SOURCES
from apps.billing.fuel_mix.schemas import FuelMixForm
from apps.billing.operations import TakenOverYear
from apps.billing.sharing.operations import TakenOverShare
from apps.billing.sharing.schemas import GroupForm
from apps.contracts.models import (
    EXTRA_KINDS,
    EXTRA_ROLES,
    Commodity,
    Connection,
    Contract,
    Customer,
)
from apps.contracts.schemas import Address, ConnectionForm, ContractIn, CustomerIn, ExtraForm
from kestrel.core.periods import add_months
from kestrel.core.tables import BadRow, Row, keyword

Form = TypeVar("Form", bound=BaseModel)

# A book gives one grid fee and one correction factor, which hold for all of its history.
ALWAYS = date(2000, 1, 1)
LARGEST_AMOUNT = 10**8


@dataclass(frozen=True)
class Loss:
    contract_id: str
    ean: str
    ends_on: date
    reason: str


def customer(row: Row) -> CustomerIn:
    values = (
        _filled(row, row.text, "name", "email", "iban", "bic")
        | _filled(row, row.code, "vat_id", "mandate_reference", "mandate_original_reference")
        | _filled(row, row.text, "mandate_original_creditor_id", "mandate_original_creditor_name")
        | _filled(row, row.day, "mandate_signed_on", "mandate_last_used_on")
        | _filled(row, row.decimal, "debit_day")
        | _filled(row, row.code, "buyer_reference", "purchase_order")
        | _filled(row, row.code, "phone", "other_phone")
        # A spreadsheet drops the zero in front.
        | _filled(row, lambda x: re.sub("^(?=[0-9]{7}$)", "0", row.code(x)), "chamber_of_commerce")
        | _chosen(row, kind=Customer.Kind, language=Customer.Language)
    )
    has_mandate = any(column.startswith("mandate") for column in values)
    if has_mandate and not values.keys() >= {"iban", "mandate_signed_on", "mandate_reference"}:
        raise BadRow("a mandate needs iban, mandate_reference and mandate_signed_on.")
    if any(map(row.has, Address.model_fields)):
        values["address"] = _address(row)
    if given := _filled(row, row.code, *Customer.ADMINISTRATOR):
        other = {name.removeprefix("administrator_"): value for name, value in given.items()}
        if not other.keys() >= {"name", *Address.model_fields}:
            raise BadRow("an administrator needs a name, street, number, postcode and city.")
        address = {name: other.pop(name) for name in Address.model_fields}
        values["administrator"] = other | {"address": address}
    return _form(CustomerIn, {"id": row.code("customer"), "email": ""} | values, id="customer")


def connection(row: Row) -> ConnectionForm:
    values = (
        _filled(row, row.text, "capacity", "grid_operator")
        | _filled(row, lambda column: row.text(column).zfill(5), "off_peak_from")
        | _filled(row, row.flag, "residential")
        | _filled(row, row.decimal, "expected_yearly_use", "expected_yearly_export")
        | _chosen(row, commodity=Commodity, status=Connection.Status)
    )
    if row.has("grid_fee_per_day"):
        values["grid_fees"] = [{"from": ALWAYS, "per_day": row.decimal("grid_fee_per_day", "EUR")}]
    if row.has("correction_factor"):
        factor = row.decimal("correction_factor")
        values["correction_factors"] = [{"from": ALWAYS, "factor": factor}]
    return _form(ConnectionForm, {"ean": row.ean("ean"), "address": _address(row)} | values)


def contract(row: Row, *, today: date) -> tuple[ContractIn, TakenOverYear | None]:
    form = _form(
        ContractIn,
        {"id": row.code("contract"), "ean": row.ean("ean")}
        | _filled(row, row.code, "customer", "product")
        | _filled(row, row.day, "from", "to", "fixed_until", "signed_on", "invoicing_from")
        | _filled(row, partial(_amount, row), "instalment")
        | _chosen(row, invoicing=Contract.Invoicing),
        id="contract",
    )
    if any(map(row.has, ["taken_over_on", "settled_until", "instalments_invoiced"])):
        return form, _year_so_far(row, form)
    if form.starts_on < add_months(today, -1):
        raise BadRow(
            f"it started on {form.starts_on}, so say what has been billed: fill taken_over_on and "
            "settled_until. If nothing has, give the day of its start for both."
        )
    return form, None


def extra(row: Row) -> tuple[str, ExtraForm]:
    """With its contract's id."""
    values = (
        _filled(row, row.text, "text")
        | _filled(row, lambda column: row.choice(column, _keywords(EXTRA_KINDS)), "kind")
        | _filled(row, lambda column: row.choice(column, _keywords(EXTRA_ROLES)), "role")
        | _filled(row, partial(row.decimal, unit="EUR"), "value")
        | _filled(row, row.decimal, "vat_rate")
        | _filled(row, row.day, "from", "to")
    )
    return row.code("contract"), _form(ExtraForm, values)


def open_item(row: Row) -> TakenOverItem:
    reference, amount = row.code("reference"), _amount(row, "amount")
    if not 0 < len(reference) <= 35:
        raise BadRow("reference: it has 1 to 35 characters.")
    if not amount:
        raise BadRow("amount: nothing is open.")
    return TakenOverItem(
        customer_id=row.code("customer"),
        reference=reference,
        amount=amount,
        due_on=row.day("due_on"),
        **_filled(row, row.day, "issued_on"),
    )


def loss(row: Row) -> Loss:
    if not (row.has("contract") or row.has("ean")):
        raise BadRow("it names no contract and no EAN.")
    ean = row.ean("ean") if row.has("ean") else ""
    return Loss(row.code("contract"), ean, row.day("ends_on"), row.text("reason")[:500])


def share(row: Row) -> TakenOverShare:
    member = {"ean": row.ean("ean"), "share": row.decimal("share")} | _filled(
        row, row.day, "from", "to"
    )
    group = {"id": row.code("group"), "name": row.text("group_name"), "from": row.day("from")}
    price = row.decimal("price", "EUR")
    values = group | {"price": price, "members": [member]}
    form = _form(GroupForm, values, id="group", name="group_name")
    return TakenOverShare(form.id, form.name, form.starts_on, form.price, form.members[0])


def fuel_mix(row: Row) -> FuelMixForm:
    figures = _filled(row, row.decimal, "year", *SOURCES, "co2", "radioactive_waste")
    return _form(FuelMixForm, figures | _filled(row, row.code, "product"))


def _year_so_far(row: Row, form: ContractIn) -> TakenOverYear:
    if form.instalment and not row.has("instalments_invoiced"):
        raise BadRow("instalments_invoiced: give their sum since settled_until, or 0.")
    total = _amount(row, "instalments_invoiced") if row.has("instalments_invoiced") else Decimal()
    if total < 0:
        raise BadRow(f"instalments_invoiced: {total} is negative.")
    count = row.decimal("instalments_count") if row.has("instalments_count") else None
    if count is not None and count not in range(25):
        raise BadRow(f"instalments_count: {count} is not a whole number from 0 to 24.")
    return TakenOverYear(
        contract_id=form.id,
        settled_until=row.day("settled_until"),
        taken_over_on=row.day("taken_over_on"),
        instalments_total=total,
        instalments_count=None if count is None else int(count),
    )


def _amount(row: Row, column: str) -> Decimal:
    amount = row.decimal(column, "EUR")
    if amount != round(amount, 2) or abs(amount) >= LARGEST_AMOUNT:
        raise BadRow(f"{column}: {amount} is not an amount in euros and cents.")
    return round(amount, 2)


def _address(row: Row) -> dict[str, str]:
    return {column: row.text(column) for column in Address.model_fields}


def _filled(row: Row, read: Callable[[str], object], *columns: str) -> dict[str, Any]:
    """An empty cell is left out, so that the form's default applies."""
    return {column: read(column) for column in columns if row.has(column)}


def _keywords(names: Iterable[str]) -> dict[str, str]:
    return {keyword(name): name for name in names}


def _chosen(row: Row, **choices: type[StrEnum]) -> dict[str, Any]:
    return {
        column: row.choice(column, {keyword(each.value): each for each in options})
        for column, options in choices.items()
        if row.has(column)
    }


def _form(form: type[Form], values: dict[str, Any], **columns: str) -> Form:
    """`columns` has the table's word for a field that the form calls otherwise."""
    try:
        return form.model_validate(values)
    except ValidationError as error:
        faults = [
            [
                *(columns.get(str(name), to_snake(str(name))) for name in each["loc"][-1:]),
                "it is empty" if each["type"] == "missing" or each["input"] == "" else each["msg"],
            ]
            for each in error.errors()
        ]
        detail = "; ".join(map(": ".join, faults)).replace("Value error, ", "")
        raise BadRow(f"{detail}.") from None
