"""What is not declared is refused, and never given a default."""

import msgspec
import pytest
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured

from apps.billing.models import Line
from apps.billing.rating.charges import CHARGES, DailyCharge, UsageCharge, charge
from apps.billing.rating.kinds import EXIT_FEE, LINE_TYPES, SUPPLY, LineType
from apps.billing.schemas import LineOut
from apps.contracts.models import PRICINGS

BONUS = b"""{"kind": "bonus", "starts_on": "2026-01-01", "ends_on": "2026-01-02",
             "quantity": "1", "amount": "-5.00", "vat_rate": "0.21"}"""
AS_SUPPLY = {
    name: getattr(SUPPLY, name)
    for name in ("group", "role", "vat", "counts", "label", "explanation")
}


def test_a_line_of_a_new_kind_is_read_only_once_that_is_declared():
    with pytest.raises(msgspec.ValidationError, match="bonus"):
        msgspec.json.decode(BONUS, type=Line)

    declared = LineType(code="bonus", **AS_SUPPLY)
    try:
        line = msgspec.json.decode(BONUS, type=Line)
        assert line.type is declared
        assert b'"kind":"bonus"' in msgspec.json.encode(line)
    finally:
        del LINE_TYPES["bonus"]


def test_a_kind_is_declared_once():
    with pytest.raises(ImproperlyConfigured, match="supply is declared twice"):
        LineType(code="supply", **AS_SUPPLY)


def test_a_charge_without_a_price_is_refused():
    with pytest.raises(TypeError, match="price"):
        charge(SUPPLY)(type("Vague", (DailyCharge,), {}))


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        ({"code": "Tree fund"}, "snake case"),
        ({"group": "SUPPLY"}, "not a valid Group"),
        ({"vat": "0.21"}, "not a valid VatRule"),
        ({"counts": "DAYS"}, "not a valid Counts"),
    ],
)
def test_a_kind_with_a_slip_is_not_declared(slip, cause):
    fields = {"code": "bonus"} | AS_SUPPLY | slip

    with pytest.raises((ImproperlyConfigured, ValueError), match=cause):
        LineType(**fields)
    assert fields["code"] not in LINE_TYPES


@pytest.mark.parametrize(
    ("base", "of", "amounts", "cause"),
    [
        (DailyCharge, SUPPLY, (), "Levy cannot price supply, which counts IMPORT"),
        (UsageCharge, EXIT_FEE, (), "Levy cannot price exit_fee"),
        (UsageCharge, SUPPLY, "rates.levy", "must be a tuple"),
        (UsageCharge, SUPPLY, ("levy",), "such as .*rates"),
    ],
)
def test_a_charge_with_a_slip_is_not_declared(base, of, amounts, cause):
    with pytest.raises(ImproperlyConfigured, match=cause):
        charge(of)(type("Levy", (base,), {"amounts": amounts, "price": lambda *_: None}))
    assert of.code not in CHARGES


def test_kestrel_does_not_start_with_a_pricing_that_no_class_rates(monkeypatch):
    monkeypatch.delitem(PRICINGS, "dual")

    with pytest.raises(ImproperlyConfigured, match="No class rates the pricing dual"):
        apps.get_app_config("billing").ready()


def test_the_api_document_lists_a_kind_once_it_is_declared(monkeypatch):
    monkeypatch.setitem(LINE_TYPES, "bonus", SUPPLY)

    assert "bonus" in LineOut.model_json_schema()["properties"]["kind"]["enum"]
