from functools import partial

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.metering.events import ReadingReceived
from apps.metering.operations import check_readings
from apps.metering.store import buffer
from tests.support.api import Api
from tests.support.bus import published
from tests.support.contracts import ean_of
from tests.support.database import at_once
from tests.support.metering import reading, registers, stored

DAY = "2026-10-05"


def quarter(number):
    return f"{DAY}T{number // 4:02}:{number % 4 * 15:02}:00+02:00"


def test_a_batch_and_its_check_take_as_many_statements_for_many_meters_as_for_few(api):
    def statements(numbers):
        eans = [ean_of(number) for number in numbers]
        with CaptureQueriesContext(connection) as seen:
            counters = [registers(quarter(n), 5 * n, ean=ean) for ean in eans for n in (0, 8)]
            api.post("/register-readings", counters, expect=200)
            api.post("/readings", [reading(DAY, [6] * 96, ean=ean) for ean in eans], expect=200)
            check_readings(published(ReadingReceived)[-len(eans) :], now=timezone.now())
        return len(seen)

    statements([0])
    assert statements([1, 2]) == statements(range(3, 100))


def test_racing_first_uploads_all_land_in_the_order_of_their_versions(api):
    eans = [ean_of(number) for number in range(20)]

    def send(client, number):
        body = [reading(quarter(number), 0.1, ean=ean) for ean in eans[:: -1 if number % 2 else 1]]
        return client.post("/readings", body, expect=200).json()["accepted"]

    assert at_once(*(partial(send, Api(), number) for number in range(6))) == [20] * 6

    assert {stored(DAY, ean=ean).values.sum() for ean in eans} == {600}
    assert [e.version for e in published(ReadingReceived) if e.ean == eans[0]] == [1, 2, 3, 4, 5, 6]


def test_an_upload_that_failed_while_writing_is_stored_once_when_its_key_is_retried(
    api, monkeypatch
):
    def fail(*events):
        raise OperationalError("the connection was lost")

    send = partial(api.post, "/readings", reading(DAY, 0.4), headers={"Idempotency-Key": "K"})
    with monkeypatch.context() as patch:
        patch.setattr(buffer, "publish", fail)
        send(expect=503)
    assert stored(DAY).missing.all()

    assert [send(expect=200).json()["accepted"] for _ in range(2)] == [1, 1]
    assert len(published(ReadingReceived)) == 1


@pytest.mark.parametrize(("per_upload", "most_bytes"), [(96, 6), (48, 14)])
def test_a_stored_day_is_compact(api, per_upload, most_bytes):
    for start in range(0, 96, per_upload):
        api.post("/readings", reading(quarter(start), [0.123] * per_upload), expect=200)

    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_column_size(day.*) FROM metering_day AS day")
        assert cursor.fetchone()[0] <= most_bytes * 96
