from decimal import Decimal

import pytest

from apps.billing.queries import audit
from kestrel.mail.models import Mail
from tests.support import pdfs
from tests.support.billing import (
    add_supplier,
    amounts,
    bill,
    charged,
    costs,
    credit,
    invoices,
    send_days,
)
from tests.support.bus import drain
from tests.support.contracts import EAN, add_household, add_product
from tests.support.portal import logged_in, text_of


def at(rate):
    return [{"from": "2026-01-01", "rate": rate, "perDay": "0.20"}]


def fixed(api, *, comparable=None, connection=None, until="2027-10-01", **terms):
    add_product(api, code="today", **comparable or {"prices": at("0.31")})
    add_supplier(api)
    add_household(
        api,
        from_="2026-09-01",
        product={"prices": at("0.36"), "comparable": "today"},
        connection={"expectedYearlyUse": 2059} | (connection or {}),
        fixedUntil=until,
        **{"customer": {"language": "en"}} | terms,
    )
    send_days(api, "2026-09-01", "2026-10-06")


def end(api, on="2026-10-01", **options):
    return api.post("/contracts/CT-1/end", {"on": on} | options, expect=200).json()


def estimate(api, on="2026-10-01"):
    return api.get("/contracts/CT-1/exit-fee", {"on": on}, expect=200).json()["exitFee"]


def fee_mails():
    return list(Mail.objects.filter(key__startswith="exit-fee"))


@pytest.mark.parametrize("by_bill_run", [False, True])
def test_leaving_within_a_fixed_term_costs_the_difference_in_rate(api, by_bill_run):
    fixed(api)

    end(api)
    bill(api, "2026-10-06") if by_bill_run else drain()

    [fee] = [line for line in invoices(api)[0]["lines"] if line["kind"] == "exit_fee"]
    assert (fee["quantity"], fee["amount"], fee["vatRate"]) == ("2059.000", "102.95", "0.21")
    assert list(audit()) == []


def test_without_an_expected_use_it_goes_by_the_meter(api):
    fixed(api, connection={"expectedYearlyUse": None})

    end(api)
    drain()

    # September's 288 kWh are taken as 8% of a year.
    assert amounts(invoices(api)[0])["exit_fee"] == "180.00"


def test_a_comparable_product_with_two_rates_is_weighed_by_the_customers_own_hours(api):
    rates = {"from": "2026-01-01", "normal": "0.36", "offPeak": "0.26", "perDay": "0"}
    dual = {"pricing": "dual", "prices": [rates]}
    fixed(api, comparable=dual, connection={"expectedYearlyUse": None})

    # 368 of September's 720 hours are off-peak, and the year is 3,600 kWh.
    assert abs(Decimal(estimate(api)) - Decimal(3600 * 368) / 720 * Decimal("0.121")) < Decimal(
        "0.02"
    )


@pytest.mark.parametrize(("export", "fee"), [(1059, "60.50"), (3000, "0.00")])
def test_expected_export_is_deducted(api, export, fee):
    fixed(api, connection={"expectedYearlyExport": export})

    assert estimate(api) == fee


def test_the_last_seven_days_of_the_term_are_free(api):
    fixed(api)

    assert (estimate(api, "2027-09-23") > "0.00", estimate(api, "2027-09-24")) == (True, "0.00")


@pytest.mark.parametrize(("rate", "waived"), [("0.40", False), ("0.31", True)])
def test_there_is_none_when_rates_have_risen_or_it_is_waived(api, rate, waived):
    fixed(api, comparable={"prices": at(rate)})

    answer = end(api, waiveExitFee=waived)
    drain()

    assert (answer["exitFee"], fee_mails()) == ("0.00", [])
    assert "exit_fee" not in amounts(invoices(api)[0])


@pytest.mark.parametrize(
    ("until", "fee"),
    [
        ("2028-03-31", "50.00"),
        ("2028-04-01", "75.00"),
        ("2028-10-01", "75.00"),
        ("2029-04-01", "100.00"),
        ("2029-04-02", "125.00"),
    ],
)
def test_a_household_that_signed_before_june_2023_pays_by_the_term_left(api, until, fee):
    fixed(api, until=until, signedOn="2023-05-31")

    assert estimate(api) == fee


def test_that_flat_fee_includes_vat_on_the_invoice(api):
    fixed(api, until="2027-11-01", signedOn="2023-02-01")

    end(api)
    drain()

    assert amounts(invoices(api)[0])["exit_fee"] == "41.32"
    assert "€50.00" in fee_mails()[0].subject
    assert list(audit()) == []


def test_a_flat_fee_has_no_quantity_and_its_credit_note_leaves_the_costs_as_they_were(api):
    fixed(api, until="2027-11-01", signedOn="2023-02-01")
    end(api)
    drain()
    before = costs(api, "2026-09-01", "2026-10-01")["total"]

    credit(api, invoices(api)[0])
    bill(api, "2026-10-06")

    final, note, again = invoices(api)
    page = text_of(logged_in().get(f"/invoices/{final['number']}/"))
    assert "31 Oct 2027 For leaving before the end of your fixed term. €41.32" in page
    assert "31 Oct 2027 21% \N{MINUS SIGN}€41.32" in pdfs.text_of(pdfs.pdf_of(api, note))
    assert "exit_fee" not in amounts(again)
    assert abs(Decimal(before) - charged([again])) <= Decimal("0.01")
    assert Decimal(costs(api, "2026-09-01", "2026-10-01")["total"]) == charged([again])


def test_the_fee_for_gas_is_in_cubic_metres(api):
    add_supplier(api)
    add_product(api, code="today", commodity="gas", prices=at("1.00"))
    add_household(
        api,
        customer={"language": "en"},
        connection={"commodity": "gas", "expectedYearlyUse": 1000},
        product={"prices": at("1.20"), "comparable": "today"},
        from_="2026-09-01",
        fixedUntil="2027-10-01",
    )
    send_days(api, "2026-09-01", "2026-10-01", "0.01", unit="m3")

    assert end(api)["exitFee"] == "242.00"
    drain()

    assert "1,000 m³" in fee_mails()[0].body
    assert "1,000.000 m³ €0.20000 21% €200.00" in pdfs.text_of(pdfs.pdf_of(api, invoices(api)[0]))


@pytest.mark.parametrize(
    ("kind", "signed"), [("business", "2023-02-01"), ("household", "2023-06-01")]
)
def test_others_pay_the_loss(api, kind, signed):
    fixed(api, customer={"kind": kind}, signedOn=signed)

    assert estimate(api) == "124.57"


def test_the_fee_is_told_beforehand_in_the_answer_and_in_one_mail(api):
    fixed(api, until="2027-12-01")
    client = logged_in()
    page = f"/account/contract/{EAN}/"
    told = "If supply ends on 1 December 2026, the exit fee is about €124.57"
    assert told in text_of(client.get(page, {"leave": "2026-12-01"}))
    assert "Enter a valid date" in text_of(client.get(page, {"leave": "soon"}))

    answers = [end(api, "2026-12-01"), end(api, "2026-12-01")]
    drain()

    assert [(each["exitFee"], each["to"]) for each in answers] == [("124.57", "2026-12-01")] * 2
    [mail] = fee_mails()
    assert "€124.57" in mail.subject
    assert "2,059 kWh" in mail.body
    assert told in text_of(client.get(page))


def test_a_notice_that_is_withdrawn_at_once_brings_no_mail(api):
    fixed(api)

    end(api, "2026-12-01")
    api.post("/contracts/CT-1/reopen", {}, expect=200)
    drain()

    assert fee_mails() == []
