from datetime import date, timedelta

import pytest

from apps.metering import queries as metering
from apps.portal.tasks import ask_for_readings
from kestrel.events.sagas.tasks import wake_sagas
from kestrel.mail.models import Mail
from tests.support.billing import add_supplier
from tests.support.bus import drain
from tests.support.contracts import (
    EAN,
    NEW_EAN,
    add_household,
    add_new_address,
    announce_move,
    ean_of,
)
from tests.support.metering import registers, upload, upload_registers
from tests.support.portal import logged_in, text_of
from tests.support.staff import staff_client

ENGLISH = {"language": "en"}


def mails_over(clock, first, last):
    """The day, the customer and the kind of each mail, with two runs a day."""
    found, day = [], date.fromisoformat(first)
    while day <= date.fromisoformat(last):
        clock.set(f"{day}T12:00:00+01:00")
        known = list(Mail.objects.values_list("pk", flat=True))
        ask_for_readings()
        ask_for_readings()
        new = Mail.objects.exclude(pk__in=known).order_by("key")
        found += [(str(day), each.customer_id, each.key.split(":")[0]) for each in new]
        day += timedelta(days=1)
    return found


def test_measurements_that_follow_an_estimate_count_as_data_at_once(api, clock):
    add_household(api, from_="2026-06-01")
    clock.set("2026-12-28T12:00:00+01:00")
    upload(api, "2026-12-27", 0.1, quality="estimated")
    upload(api, "2026-12-27T00:15:00+01:00", 0.1)

    assert mails_over(clock, "2026-12-29", "2026-12-29") == []


def test_round_new_year_only_those_without_data_are_asked_and_reminded_once(api, clock):
    for number in (1, 2, 3, 4):
        add_household(api, number, from_="2026-06-01")
    add_household(
        api, 5, from_="2026-06-01", customer={"id": "C-1"}, connection={"commodity": "gas"}
    )
    add_household(api, 6, from_="2026-06-01", to="2026-11-01")
    clock.set("2026-12-28T12:00:00+01:00")
    upload(api, "2026-12-27", 0.1, ean=ean_of(2))
    upload(api, "2026-12-27", 0.1, ean=ean_of(4), quality="estimated")

    asked = mails_over(clock, "2026-12-28", "2027-01-02")
    upload_registers(api, registers("2027-01-02", 100, ean=ean_of(3)))
    reminded = mails_over(clock, "2027-01-04", "2027-01-09")

    assert asked == [("2026-12-29", f"C-{number}", "reading_wanted") for number in (1, 3, 4)]
    assert reminded == [("2027-01-05", f"C-{number}", "reading_reminder") for number in (1, 4)]
    mail = Mail.objects.get(key="reading_wanted:C-1:2027-01-01:new_year")
    assert mail.subject == "Geef uw meterstand van 1 januari 2027 door"
    assert all(f"/account/reading/{ean}/" in mail.body for ean in (EAN, ean_of(5)))

    lacking = metering.contracts_without_reading(date(2027, 1, 1), today=date(2027, 1, 9))
    assert sorted(each.pk for each in lacking) == ["CT-1", "CT-4", "CT-5"]
    staff = staff_client("Support")
    assert "No reading of 1 January 2027" in staff.get("/admin/").text
    listed = staff.get("/admin/metering/unreadcontract/").context["cl"].result_list
    assert [each.pk for each in listed] == ["CT-1", "CT-4", "CT-5"]


@pytest.mark.parametrize(
    ("contract", "today", "reason"),
    [
        ({"from_": "2025-10-09"}, "2026-10-06", "Your contract year ends"),
        ({"from_": "2024-02-29"}, "2027-02-25", "Your contract year ends"),
        ({"from_": "2025-10-09", "to": "2026-10-09"}, "2026-10-06", "your final invoice"),
    ],
)
def test_a_reading_is_asked_three_days_before_a_settlement(api, clock, contract, today, reason):
    add_household(api, customer=ENGLISH, **contract)
    eve = str(date.fromisoformat(today) - timedelta(days=1))

    assert mails_over(clock, eve, today) == [(today, "C-1", "reading_wanted")]
    assert reason in Mail.objects.get(key__startswith="reading_").body
    assert "We need your electricity meter reading" in text_of(logged_in().get("/"))


def test_nobody_is_mailed_when_that_is_switched_off(api, clock, settings):
    add_household(api, from_="2025-10-09")
    settings.KESTREL_ASK_FOR_READINGS = False

    assert mails_over(clock, "2026-10-06", "2026-10-06") == []


def test_a_move_asks_for_both_readings_and_its_final_invoice_follows_them(api, clock):
    add_supplier(api)
    add_household(api, from_="2026-09-01", customer=ENGLISH)
    add_new_address(api)
    upload_registers(api, registers("2026-09-01", 12000))
    move = announce_move(api, moveOutOn="2026-10-08", moveInOn="2026-10-08")
    page = f"/moves/{move['id']}/"
    assert mails_over(clock, "2026-10-06", "2026-10-06") == [
        ("2026-10-06", "C-1", "reading_wanted")
    ]

    clock.set("2026-10-08T12:00:00+02:00")
    ask_for_readings()
    drain()
    client = logged_in()
    assert "You move in" in Mail.objects.get(body__contains=f"reading/{NEW_EAN}").body
    assert text_of(client.get(page)).count("We need your electricity meter reading") == 2
    for ean, value in [(EAN, 12240), (NEW_EAN, 500)]:
        assert client.post(f"/account/reading/{ean}/", {"import_normal": value}).status_code == 302
    assert "We need your" not in text_of(client.get(page))

    clock.advance(timedelta(hours=2))
    wake_sagas()
    drain()
    assert api.get(page.rstrip("/")).json()["status"] == "completed"
    assert api.get(f"/connections/{EAN}/usage").json()["totals"]["import"] == "240.000"
