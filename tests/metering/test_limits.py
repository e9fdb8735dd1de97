import json
import tracemalloc
from datetime import timedelta

import pytest

from tests.support.api import Api
from tests.support.contracts import ean_of
from tests.support.metering import reading, registers, stored

DAY = "2026-10-05"


@pytest.mark.parametrize("path", ["/readings", "/register-readings"])
@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b"", 400, "bad_json"),
        (b'[{"ean": ', 400, "bad_json"),
        (b'{"ean": "\xff"}', 422, "all_rejected"),
        (b"[" * 100_000, 422, "too_deep"),
        (b"[" + b"0," * 50_000 + b"0]", 413, "too_many_readings"),
        (b" " * 33 * 2**20, 413, "too_large"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_body_that_cannot_be_taken_is_refused_with_its_cause(api, path, body, status, code):
    assert api.post(path, body, expect=status).json()["code"] == code


def test_a_body_is_let_go_without_a_search_for_cycles(api):
    body = json.dumps(reading(DAY, 0.1)).encode().ljust(5_000_000)
    api.post("/readings", body, expect=200)
    tracemalloc.start()
    try:
        answers = [api.post("/readings", body, expect=200) for _ in range(3)]
        for each in answers:  # what the test's own client holds
            each.request.pop("wsgi.input")
            each.wsgi_request.META.pop("wsgi.input")
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert held < len(body)


def test_a_few_values_cannot_spread_over_millions_of_intervals(api):
    body = [reading("2001-01-01", [1] * 25, resolution="P365D", ean=ean_of(n)) for n in range(3)]

    assert api.post("/readings", body, expect=413).json()["code"] == "too_many_intervals"


def test_nor_can_a_few_register_readings(api):
    body = [
        registers(day, total, ean=ean_of(number))
        for number in range(60)
        for day, total in [("2001-01-01", 1), (DAY, 2)]
    ]

    assert api.post("/register-readings", body, expect=413).json()["code"] == "too_many_intervals"
    assert stored("2026-10-04").missing.all()


def test_a_token_past_its_rate_waits_while_others_go_on(api, settings, clock):
    settings.KESTREL_REQUESTS_PER_MINUTE = 3
    for _ in range(3):
        api.get("/findings", expect=200)

    refused = api.post("/readings", reading(DAY, 1), expect=429)
    other = {"Authorization": f"Bearer {Api().token}"}

    assert (refused.json()["code"], refused["Retry-After"]) == ("rate_limited", "20")
    api.post("/readings", reading(DAY, 1), headers=other, expect=200)
    clock.advance(timedelta(seconds=20))
    api.get("/findings", expect=200)
    api.get("/findings", expect=429)
