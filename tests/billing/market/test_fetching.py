"""Against a local stand-in for the Transparency Platform."""

import io
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.core.management import CommandError, call_command

from apps.billing.market import tasks
from tests.support.database import in_thread
from tests.support.market import NL, a44, acknowledgement, listed_prices, series, upload_prices

TOKEN = "sample-token"
TOMORROW = ("2026-10-07", "2026-10-08")


def tomorrow_at(price):
    return a44(series("2026-10-06T22:00Z", "2026-10-07T22:00Z", {1: price}))


class Platform(BaseHTTPRequestHandler):
    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        self.server.queries.append(query)
        status, body = self.server.answer if query["securityToken"] == TOKEN else (401, b"<html/>")
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def platform(api, settings):
    with HTTPServer(("127.0.0.1", 0), Platform) as server:
        server.queries, server.answer = [], (200, tomorrow_at(50))
        settings.KESTREL_ENTSOE_URL = f"http://127.0.0.1:{server.server_port}/api"
        settings.KESTREL_ENTSOE_TOKEN = TOKEN
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def fetch(*options):
    call_command("prices", "fetch", *options, stdout=(said := io.StringIO()))
    return said.getvalue()


def test_the_schedule_asks_for_the_missing_days_in_utc(api, platform):
    tasks.fetch_missing_prices()

    assert platform.queries == [
        {
            "documentType": "A44",
            "in_Domain": NL,
            "out_Domain": NL,
            "contract_MarketAgreement.type": "A01",
            "periodStart": "202609042200",
            "periodEnd": "202610072200",
            "securityToken": TOKEN,
        }
    ]
    assert listed_prices(api, *TOMORROW) == ["50.00"] * 96


def test_without_a_token_the_schedule_asks_nothing(platform, settings):
    settings.KESTREL_ENTSOE_TOKEN = ""

    tasks.fetch_missing_prices()

    assert platform.queries == []


@pytest.mark.parametrize(("stored", "after"), [(0, "50.00"), (41, "41.00")])
def test_the_schedule_replaces_a_day_of_zeros_and_no_other(api, platform, stored, after):
    upload_prices(api, tomorrow_at(stored))

    tasks.fetch_missing_prices()

    assert set(listed_prices(api, *TOMORROW)) == {after}


def test_staff_fetch_given_days_anew_a_month_at_a_time(api, platform):
    upload_prices(api, tomorrow_at(41))

    assert "96 corrected" in fetch("--from", "2026-08-15", "--to", "2026-10-08")
    assert len(platform.queries) == 3


def test_a_day_that_was_not_asked_for_is_left_alone(api, platform):
    upload_prices(api, tomorrow_at(41))

    fetch("--from", "2026-10-06", "--to", "2026-10-07")

    assert set(listed_prices(api, *TOMORROW)) == {"41.00"}


@pytest.mark.parametrize("status", [200, 400])
def test_prices_that_are_not_published_yet_are_no_error(platform, status):
    platform.answer = status, acknowledgement("No matching data found for Data item ENERGY_PRICES")

    assert "0 new prices" in fetch()


def test_a_failure_is_named_without_the_token(platform, settings, caplog):
    platform.answer = 429, b""
    tasks.fetch_missing_prices()
    assert "status 429" in caplog.text

    settings.KESTREL_ENTSOE_TOKEN = "mistyped"
    with pytest.raises(CommandError, match=r"^ENTSO-E does not accept KESTREL_ENTSOE_TOKEN\.$"):
        fetch()

    platform.shutdown()
    platform.server_close()
    with pytest.raises(CommandError, match=r"^ENTSO-E at [\d.:]+ cannot be reached: [^=]*$"):
        fetch()


@pytest.mark.usefixtures("memory_cap")
def test_an_answer_that_never_ends_is_given_up_on(platform, settings, dripping):
    slow = dripping(b" ", first=b"HTTP/1.1 200 OK\r\n\r\n<")
    settings.KESTREL_ENTSOE_URL = f"http://127.0.0.1:{slow.port}/api"
    settings.KESTREL_ENTSOE_TIMEOUT_SECONDS = 0.5

    with pytest.raises(CommandError, match=r"gave no HTTP answer within 0\.5 s"):
        in_thread(fetch).result(30)
    assert slow.calls[0].wait(30)
