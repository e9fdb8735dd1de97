import io

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from kestrel.backoffice.readiness.operations import check_if_due, last_check
from kestrel.mail.models import Mail
from tests.support.billing import add_supplier, bill, confirm_taxes, invoices, send_days
from tests.support.bus import drain
from tests.support.contracts import EAN, add_household, add_product
from tests.support.forms import OpenForm
from tests.support.metering import registers, upload_registers
from tests.support.takeover import BOOK, CONTRACTS, YEAR, take_over

LIST = "/admin/backoffice/obstacle/"


@pytest.fixture
def live(api, settings):
    settings.KESTREL_SMTP_URL, settings.KESTREL_URL = "smtp://unused", "https://energy.example"
    add_supplier(api)
    confirm_taxes(api)


def household(api, number=1, *, readings=True, **terms):
    found = add_household(api, number, **{"from_": "2026-09-01", "instalment": "90.00"} | terms)
    if readings:
        send_days(api, "2026-09-01", "2026-10-06", ean=found.ean)


def listed(api):
    return api.get("/readiness", expect=200).json()["items"]


def codes(api):
    return [(each["code"], each["subject"]) for each in listed(api)]


def test_a_new_installation_lists_what_it_needs(api):
    assert [code for code, _ in codes(api)] == [
        "no_supplier",
        "provisional_tax_row",
        "no_mail_server",
    ]
    with pytest.raises(CommandError, match="Not ready: 3"):
        call_command("readiness", stdout=io.StringIO())


def test_a_good_book_is_ready(api, live):
    household(api)
    call_command("readiness", stdout=(said := io.StringIO()))

    assert (codes(api), said.getvalue()) == ([], "Ready: nothing stands in the way.\n")


LATE_PRICE = {"prices": [{"from": "2026-10-01", "rate": "0.25", "perDay": "0.20"}]}
NO_FEED_IN = {"prices": [{"from": "2026-01-01", "rate": "0.25", "perDay": "0.20"}]}
SOLAR = {"expectedYearlyUse": 1000, "expectedYearlyExport": 5000}


@pytest.mark.parametrize(
    ("code", "terms"),
    [
        ("no_instalment", {"instalment": ...}),
        ("no_grid_fee", {"connection": {"gridFees": ...}}),
        ("no_price", {"product": LATE_PRICE}),
        ("no_feed_in_price", {"product": NO_FEED_IN, "connection": SOLAR}),
        ("missing_readings", {"readings": False}),
        ("missing_market_prices", {"product": {"pricing": "dynamic"}}),
        ("unreachable_customer", {"customer": {"email": ""}}),
        ("lapsed_mandate", {"customer": {"mandateSignedOn": "2023-01-01"}}),
    ],
)
def test_each_thing_is_listed_with_a_page_that_opens(api, live, staff, code, terms):
    household(api, **{"customer": {"mandateSignedOn": "2026-01-01"}} | terms)

    [found] = listed(api)

    assert (found["code"], found["subject"][-2:]) == (code, "-1")
    page = staff.get(found["link"])
    assert page.status_code == 200
    assert code != "missing_readings" or "Enter a register reading" in page.text


def test_a_supplied_connection_that_is_not_connected_is_listed(api, live):
    household(api)

    api.patch(f"/connections/{EAN}", {"status": "not_connected"}, expect=200)

    assert codes(api) == [("not_connected", "CT-1")]


def test_several_things_of_one_contract_are_listed_at_once(api, live):
    household(api, instalment=..., product=LATE_PRICE, connection={"gridFees": ...})

    assert {code for code, _ in codes(api)} == {"no_instalment", "no_price", "no_grid_fee"}


def test_a_contract_that_has_had_its_last_invoice_is_left_alone(api, live):
    household(api, to="2026-10-01", instalment=..., customer={"email": ""})
    assert codes(api) == [("unreachable_customer", "C-1")]

    bill(api, "2026-10-01")

    assert (len(invoices(api)), codes(api)) == (1, [])


def test_an_address_that_refused_mail_is_listed_until_it_is_changed(api, live):
    household(api)
    bill(api, "2026-10-01")
    drain("billing.mail_invoices")
    Mail.objects.update(status=Mail.Status.FAILED)
    assert codes(api) == [("unreachable_customer", "C-1")]

    api.patch("/customers/C-1", {"email": "new@example.com"}, expect=200)

    assert codes(api) == []


def test_a_hand_read_meter_needs_its_reading_of_1_january(api, live, clock):
    clock.set("2027-01-10T12:00:00+01:00")
    household(api, readings=False)
    upload_registers(api, registers("2026-09-01", 100))
    assert ("no_year_end_reading", "CT-1") in codes(api)

    upload_registers(api, registers("2027-01-01", 900))

    assert "no_year_end_reading" not in dict(codes(api))


@pytest.mark.parametrize(("anniversary", "is_listed"), [("02-01", False), ("06-01", True)])
def test_the_reading_of_1_january_is_not_asked_of_a_year_that_another_system_settled(
    api, live, clock, anniversary, is_listed
):
    clock.set("2027-03-10T12:00:00+01:00")
    add_product(api)
    settled = "2026-06-01" if is_listed else "2027-02-01"
    contract = f"CT-1,C-1,{EAN},single,2024-{anniversary},yearly,80,2027-03-01,{settled},80"
    tables = {name: BOOK[name] for name in ("customers", "connections")}
    take_over(api, tables | {"contracts": [f"{CONTRACTS},{YEAR}", contract]})

    assert (("no_year_end_reading", "CT-1") in codes(api)) == is_listed


def test_the_route_goes_through_a_large_book_page_by_page(api, live, settings):
    settings.KESTREL_BILL_BATCH = 1
    for number in range(1, 6):
        household(api, number, from_="2026-10-06", instalment=..., readings=False)

    first = api.get("/readiness").json()
    second = api.get("/readiness", {"after": first["next"]}).json()

    found = [x["subject"] for x in first["items"] + second["items"] if x["code"] == "no_instalment"]
    assert found == [f"CT-{number}" for number in range(1, 6)]
    assert second["next"] is None


def test_the_start_page_follows_the_worker_and_the_button(api, live, staff):
    household(api, connection={"gridFees": ...})
    assert "Not checked" in staff.get("/admin/").text

    check_if_due(clock=timezone.now)
    assert "1 to mend" in staff.get("/admin/").text
    assert f"/admin/contracts/connection/{EAN}/change/" in staff.get(LIST).text
    assert b"no_grid_fee,CT-1" in staff.get(f"{LIST}do/download/").getvalue()

    api.patch(f"/connections/{EAN}", {"gridFees": []}, expect=200)
    OpenForm(staff, f"{LIST}do/check_again/").send()
    assert "<b>Ready</b>" in staff.get("/admin/").text


def test_the_worker_rests_longer_after_a_long_check(db, clock):
    times = iter(["12:00"] * 3)

    def slow():
        clock.set(f"2026-10-06T{next(times, '12:01')}:00+02:00")
        return timezone.now()

    check_if_due(clock=slow)
    first = last_check()

    for time, is_due in [("13:40", False), ("13:41", True)]:
        clock.set(f"2026-10-06T{time}:00+02:00")
        check_if_due(clock=timezone.now)
        assert (last_check() != first) == is_due
