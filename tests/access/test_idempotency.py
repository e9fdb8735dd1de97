from datetime import timedelta
from threading import Event

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test.client import encode_multipart

from apps.contracts.models import Customer
from kestrel.access.tasks import forget_old_keys_and_sessions
from tests.support.api import Api
from tests.support.contracts import EAN, customer_form
from tests.support.database import in_thread
from tests.support.metering import reading
from tests.support.processes import eventually

KEY = {"Idempotency-Key": "K"}
READING = reading("2026-10-06T02:15:00+02:00", 0.42)


def execute(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.rowcount


def test_the_same_key_and_body_get_the_stored_answer(api):
    form = customer_form(id=...)

    first, again = (api.post("/customers", form, headers=KEY, expect=201) for _ in range(2))

    assert again.json() == first.json()
    assert Customer.objects.count() == 1
    assert "kestrel_idempotent_replays_total 1.0" in api.client.get("/metrics").text


def test_the_same_key_with_another_body_or_route_is_refused(api):
    api.post("/readings", READING, headers=KEY, expect=200)

    api.post("/register-readings", READING, headers=KEY, expect=422)
    other = api.post("/readings", READING | {"kwh": 1}, headers=KEY, expect=422)
    assert other.json()["code"] == "key_reused"


def test_each_token_has_its_own_keys(api):
    api.post("/readings", READING, headers=KEY, expect=200)

    assert Api().post("/readings", READING, headers=KEY).json()["duplicates"] == 1


def test_a_file_sent_again_with_another_boundary_is_the_same_request(api):
    def send(boundary):
        table = f"ean,interval_start,kwh\n{EAN},2026-10-01T00:00:00+02:00,0.1\n".encode()
        body = encode_multipart(boundary, {"file": SimpleUploadedFile("a.csv", table)})
        kind = f"multipart/form-data; boundary={boundary}"
        return api.post("/imports", body, content_type=kind, headers=KEY, expect=200).json()

    assert send("first")["accepted"] == send("second")["accepted"] == 1


def test_an_upload_that_fails_while_writing_keeps_no_key_and_is_stored_once_on_retry(api):
    execute("ALTER TABLE events_storedevent ADD CONSTRAINT broken CHECK (false)")
    try:
        api.post("/readings", READING, headers=KEY, expect=500)
    finally:
        execute("ALTER TABLE events_storedevent DROP CONSTRAINT broken")

    assert api.post("/readings", READING, headers=KEY, expect=200).json()["accepted"] == 1
    assert api.post("/readings", READING).json()["duplicates"] == 1


def test_a_repeat_while_the_first_still_runs_is_told_so(api):
    blocking, release = Event(), Event()

    @transaction.atomic
    def block_customers():
        execute("LOCK contracts_customer")
        blocking.set()
        release.wait(30)

    blocker = in_thread(block_customers)
    blocking.wait(30)
    first = in_thread(lambda: api.post("/customers", customer_form(), headers=KEY))
    waiting = "SELECT FROM pg_locks WHERE relation = 'contracts_customer'::regclass AND NOT granted"
    eventually(lambda: execute(waiting))

    repeat = api.post("/customers", customer_form(), headers=KEY)
    release.set()
    blocker.result()

    assert (repeat.status_code, first.result().status_code) == (409, 201)
    assert repeat.json()["code"] == "still_running"


@pytest.mark.parametrize("key", ["", "k" * 256])
def test_an_unusable_key_is_refused_before_anything_happens(api, key):
    answer = api.post("/customers", customer_form(), headers={"Idempotency-Key": key}, expect=400)

    assert "1 to 255 characters" in answer.json()["detail"]
    assert not Customer.objects.exists()


def test_a_body_past_every_limit_is_refused_unread(api):
    # The test client fails a read of more than it was given.
    answer = api.client.generic(
        "POST", "/api/v1/imports", b"ean", headers=KEY, CONTENT_LENGTH=str(2**40)
    )

    assert answer.status_code == 413


def test_keys_are_forgotten_after_a_week(api, clock):
    api.post("/readings", READING, headers=KEY, expect=200)

    for days, status in [(6, 422), (2, 200)]:
        clock.advance(timedelta(days=days))
        forget_old_keys_and_sessions()
        api.post("/readings", READING | {"kwh": 1}, headers=KEY, expect=status)
