from datetime import timedelta

import pytest

from tests.support.bus import drain
from tests.support.contracts import EAN, add_household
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
