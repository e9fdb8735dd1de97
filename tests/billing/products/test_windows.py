"""At 0.1 kWh a quarter-hour, a working day has 3.2 kWh at night, 2 in the sun and 4.4 other."""

import csv
from decimal import Decimal

import pytest

from kestrel.mail.models import Mail
from tests.support.audit import assert_clean_audit
from tests.support.billing import amounts, bill, confirm_taxes, credit, invoices, send_days
from tests.support.bus import drain
from tests.support.contracts import (
    EAN,
    WINDOWS,
    add_connection,
    add_customer,
    add_household,
    add_product,
    contract_form,
    product_form,
)
from tests.support.forms import OpenForm
from tests.support.pdfs import pdf_of
from tests.support.pdfs import text_of as pdf_text
from tests.support.portal import logged_in, table, text_of

NIGHT, SUN = WINDOWS["windows"]
[PRICE] = WINDOWS["prices"]


def sign(api, start="2026-09-01", **terms):
    terms = {"invoicing": "monthly"} | terms
    add_household(api, customer={"language": "en"}, product=WINDOWS, from_=start, **terms)


def by_window(invoice):
    return {x["window"]: (x["quantity"], x["amount"]) for x in invoice["lines"] if x["window"]}


def explained(api, invoice, kind):
    place = [line["kind"] for line in invoice["lines"]].index(kind) + 1
    answer = api.get(f"/invoices/{invoice['number']}/lines/{place}/explanation", expect=200)
    return list(csv.reader(answer.getvalue().decode("utf-8-sig").splitlines()))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"prices": [PRICE | {"rates": {"night": "0.1", "other": "0.2"}}]}, "lacks rates.sun"),
        ({"prices": [PRICE | {"rates": {"night": "0.1", "sun": "0"}}]}, "lacks rates.other"),
        ({"windows": [NIGHT]}, "It has rates.sun"),
        ({"prices": [PRICE | {"rate": "0.2"}]}, "It has rate."),
        ({"windows": []}, "needs at least one window"),
        ({"pricing": "single"}, "cannot have windows"),
        ({"commodity": "gas"}, "cannot be windows"),
        ({"windows": [NIGHT, NIGHT]}, "Two windows are called night"),
        ({"windows": [NIGHT | {"name": "other"}]}, "outside all windows"),
        ({"windows": [NIGHT | {"to": "22:00"}]}, "ends when it starts"),
        ({"windows": [NIGHT | {"to": "06:10"}]}, "on a quarter of an hour"),
        ({"windows": [NIGHT | {"weekdays": [0]}]}, "greater than or equal to 1"),
    ],
)
def test_impossible_windows_are_refused_with_the_cause(api, change, cause):
    assert cause in api.post("/products", product_form(**WINDOWS | change), expect=422).text


def test_a_meter_that_is_only_read_now_and_then_cannot_have_windows(api):
    add_customer(api), add_connection(api), add_product(api, **WINDOWS)
    for day, total in [("2026-01-01", 100), ("2026-10-01", 2000)]:
        reading = {"ean": EAN, "meter": "M-1", "readAt": f"{day}T00:00:00Z", "import": total}
        api.post("/register-readings", reading, expect=200)

    form = contract_form(product="windows", from_="2026-10-01")
    assert api.post("/contracts", form, expect=409).json()["code"] == "no_interval_data"

    send_days(api, "2026-10-01", "2026-10-03")
    api.post("/contracts", form, expect=201)


def test_readings_that_turn_out_coarse_hold_the_bill(api):
    sign(api)
    for day, total in [("2026-08-31", 100), ("2026-10-02", 400)]:
        reading = {"ean": EAN, "meter": "M-1", "readAt": f"{day}T00:00:00Z", "import": total}
        api.post("/register-readings", reading, expect=200)

    assert [held["code"] for held in bill(api, "2026-10-01")["held"]] == ["coarse_readings"]


def test_the_sums_of_an_invoice_can_be_redone_from_its_page(api, clock):
    clock.set("2027-02-02T12:00:00+01:00")
    confirm_taxes(api)
    sign(api, "2027-01-01")
    send_days(api, "2027-01-01", "2027-02-01", "0.1")
    send_days(api, "2027-01-01", "2027-02-01", "0.05", direction="export")
    bill(api, "2027-02-01")
    [invoice] = invoices(api)

    assert by_window(invoice) == {
        "night": ("99.200", "7.94"),
        "sun": ("42.000", "0.84"),
        "other": ("156.400", "32.84"),
    }
    assert amounts(invoice)["feed_in"] == "-10.41"
    text = pdf_text(pdf_of(api, invoice))
    assert (
        "night: 22:00\N{EN DASH}06:00; sun: 11:00\N{EN DASH}16:00, Monday\N{EN DASH}Friday" in text
    )
    assert "sun 21.000 kWh \N{MULTIPLICATION SIGN} \N{MINUS SIGN}€0.01000" in text
    assert "Supply, other times" in text
    night, feed_in = explained(api, invoice, "supply_window"), explained(api, invoice, "feed_in")
    assert sum(row[0] == "interval" for row in night) == 31 * 32
    assert sum(Decimal(row[-1]) for row in feed_in if row[0] == "interval") == Decimal("-10.405")

    assert by_window(credit(api, invoice))["sun"] == ("-42.000", "-0.84")
    assert_clean_audit()


def test_windows_of_running_contracts_move_only_as_a_correction(api):
    sign(api)
    send_days(api, "2026-09-01", "2026-10-01")
    bill(api, "2026-10-01")
    body = {"prices": [PRICE], "windows": [NIGHT | {"from": "21:00"}, SUN]}

    api.put("/products/windows/prices", body, expect=409)
    api.put("/products/windows/prices?correction=true", body, expect=200)
    bill(api, "2026-10-01")

    assert by_window(invoices(api)[-1]) == {
        "night": ("12.000", "0.96"),
        "other": ("-12.000", "-2.52"),
    }


def test_the_portal_has_each_rate_with_its_times_and_draws_use_by_rate(api):
    sign(api)
    send_days(api, "2026-09-01", "2026-10-01")
    drain()
    client = logged_in()

    assert "Supply, night 22:00\N{EN DASH}06:00 per kWh" in text_of(
        client.get(f"/account/contract/{EAN}/")
    )
    assert ["11:00\N{EN DASH}16:00 sun", "€0.1350"] in table(client.get(f"/prices/{EAN}/"))
    usage = client.get(f"/usage/{EAN}/", {"view": "month", "on": "2026-09-01"})
    assert table(usage)[0][1:5] == ["9.600", "3.200", "2.000", "4.400"]
    assert "shade-1" in usage.text


def test_a_price_mail_has_each_window_old_and_new(api):
    sign(api)
    dearer = PRICE | {"from": "2026-12-01", "rates": PRICE["rates"] | {"night": "0.18"}}
    api.post("/products/windows/prices", dearer, expect=201)
    drain("command.send_price_notices", "command.mail_price_change")

    body = Mail.objects.get().body
    assert "Supply, night (22:00\N{EN DASH}06:00), per kWh: was €0.20765, becomes €0.32865" in body
    assert "more." in body


def test_an_exit_fee_weighs_the_windows_by_when_a_home_uses_power(api):
    add_product(api, prices=[{"from": "2023-01-01", "rate": "0.10", "perDay": "0"}])
    add_household(api, product=WINDOWS | {"comparable": "single"}, fixedUntil="2028-01-01")

    fee = api.get("/contracts/CT-1/exit-fee", {"on": "2027-01-01"}, expect=200).json()

    # Between all at night and all at the other rate, for 2,500 kWh.
    assert 100 < Decimal(fee["exitFee"]) < Decimal("0.08") * 2500 * Decimal("1.21")


def test_staff_set_up_windows_and_see_a_typical_year(api, staff):
    typed = {"code": "ev", "name": "EV", "commodity": "electricity", "pricing": "windows"}
    typed |= {"windows-TOTAL_FORMS": 1, "windows-0-name": "night", "windows-0-months": "1, 2"}
    typed |= {"windows-0-opens_at": "22:00", "windows-0-closes_at": "06:00"}
    typed |= {"prices-0-starts_on": "2026-01-01", "prices-0-per_day": "0.3"}
    page = OpenForm(staff, "/admin/contracts/product/add/")

    page = page.comes_back(**typed, **{"prices-0-rates": "night = 0,08"})
    assert "It lacks rates.other" in page.page.xpath("string(//*[contains(@class, 'errorlist')])")
    assert page.send(**{"prices-0-rates": "night = 0,08\r\nother=0.2"}).status_code == 302

    page = OpenForm(staff, "/admin/contracts/product/ev/change/")
    assert "A typical year of 2,500 kWh costs" in page.text
    assert "Supply, night" in page.text
    before = api.get("/products/ev").json()
    assert before["prices"][0]["rates"] == {"night": "0.08", "other": "0.20"}
    assert page.send().status_code == 302
    assert api.get("/products/ev").json() == before
