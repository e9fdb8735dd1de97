from datetime import timedelta

import pytest

from tests.support.bus import drain
from tests.support.contracts import EAN, add_household, ean_of
from tests.support.metering import upload, upload_flat
from tests.support.portal import document, logged_in, text_of

PAGES = ["/", "/usage/", "/what-if/"]


@pytest.fixture
def client(api):
    add_household(api)
    upload_flat(api, "2026-10-05", "2026-10-06", 0.1)
    upload(api, "2026-10-06T02:15:00+02:00", 0.42)
    drain()
    return logged_in()


@pytest.mark.parametrize("path", PAGES)
def test_without_a_worker_the_page_stays_put_and_says_since_when(api, client, clock, path):
    clock.set("2026-10-06T12:10:00+02:00")
    upload(api, "2026-10-06T11:45:00+02:00", 0.1)
    clock.advance(timedelta(minutes=20))

    said = text_of(client.get(path))
    assert "Usage up to 02:30" in said
    assert "Our processing is behind: readings have been waiting since 12:10" in said

    drain()
    said = text_of(client.get(path))
    assert "Usage up to 12:00" in said
    assert "behind" not in said


@pytest.mark.parametrize("path", PAGES)
def test_a_silent_meter_is_told_apart_from_lag(api, client, clock, path):
    assert "silent" not in text_of(client.get(path))

    clock.advance(timedelta(days=4))
    assert "Your meter has been silent since 02:30 on 6 October" in text_of(client.get(path))

    upload(api, "2026-10-09", 0.1)
    assert "silent" not in text_of(client.get(path))


def test_the_stamp_changes_with_a_correction_and_not_by_itself(api, client, clock):
    on_page = document(client.get("/")).find(".//main").get("data-stamp")
    clock.advance(timedelta(minutes=5))
    assert client.get("/stamp/").text == on_page

    upload(api, "2026-10-05", 0.2)
    drain()
    assert client.get("/stamp/").text != on_page


def test_unusual_use_gets_a_notice_that_leads_to_its_day(api, client):
    assert "unusually" not in text_of(client.get("/"))

    upload(api, "2026-10-06T08:00:00+02:00", 5.1)
    drain()

    home = client.get("/")
    assert "Your electricity use on 6 October 2026 was unusually high" in text_of(home)
    assert document(home).xpath(f"//a[@href='/usage/{EAN}/?view=day&on=2026-10-06']")


def test_a_meter_that_streams_is_behind_after_hours_and_one_that_sends_daily_after_days(api, clock):
    add_household(api)
    add_household(api, 2)
    for day in ("03", "04", "05"):
        start = f"2026-10-{day}"
        upload(
            api, start, [0.1] * 96, ean=ean_of(2), recordedAt=f"2026-10-0{int(day) + 1}T06:00:00Z"
        )
        upload(api, start, [0.1] * 96, recordedAt=f"{start}T00:16:00+02:00")
    drain()
    streams, daily = logged_in(), logged_in("C-2")

    def are_behind():
        pages = [each.get("/") for each in (streams, daily)]
        said = ["later than usual" in text_of(page) for page in pages]
        assert said == [bool(document(page).find_class("late")) for page in pages]
        return said

    assert are_behind() == [True, False]
    clock.set("2026-10-08T22:00:00+02:00")
    assert are_behind() == [True, True]


def test_a_silent_direction_gets_the_notice_too(api, client):
    upload_flat(api, "2026-09-30", "2026-10-01", 0.1, direction="export")
    drain()

    said = text_of(client.get("/"))
    assert "no readings of what you feed in since 00:00 on 1 October 2026" in said
