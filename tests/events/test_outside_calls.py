"""Whatever hangs beside Kestrel, only its own calls wait, and only until their deadline."""

import os
import signal
import struct
import sys
import threading

import pytest
from django.db import transaction
from django.utils import timezone
from kombu import pools

from kestrel.events import operations, queries
from kestrel.events.bus import publish
from kestrel.events.models import Delivery
from kestrel.mail.operations import send_mail
from tests.events.receiver import receiving
from tests.events.sample import BellRang, deliver, events_command, lag, ring
from tests.mail.test_sending import letter
from tests.support.brokers import Redis
from tests.support.database import in_thread
from tests.support.metering import reading
from tests.support.processes import ROOT, eventually

pytestmark = pytest.mark.usefixtures("db", "memory_cap")

ENDLESS_HEADER = {"first": b"HTTP/1.1 200 OK\r\nX-Wait: ", "drop": b"."}
# A TLS record and an AMQP frame that announce more bytes than will have come in ten minutes.
ENDLESS_HANDSHAKE = {"first": b"\x16\x03\x03\x3f\xff", "drop": b"\x02"}
ENDLESS_FRAME = {"first": struct.pack(">BHI", 1, 0, 100_000), "drop": b"\0"}


@pytest.fixture(autouse=True)
def short_deadlines(settings):
    settings.KESTREL_WEBHOOKS_ALLOW_PRIVATE = True
    settings.KESTREL_OUTBOUND_TIMEOUT_SECONDS = settings.EMAIL_TIMEOUT = 0.5
    settings.KESTREL_BUS_BACKOFF_SECONDS = 600


def deliver_in_time():
    return in_thread(deliver).result(30)


def calls_have_ended():
    return all(each.name != "outside call" for each in threading.enumerate())


@pytest.mark.parametrize(
    ("scheme", "answer"), [("http", ENDLESS_HEADER), ("https", ENDLESS_HANDSHAKE)]
)
def test_a_webhook_that_drips_is_hung_up_on(dripping, scheme, answer):
    receiver = dripping(**answer)
    events_command("webhook", "crm", f"{scheme}://127.0.0.1:{receiver.port}", "--type", "bell.rang")
    ring("a1")
    deliver_in_time()

    assert eventually(lambda: receiver.calls)[0].wait(30)
    assert (lag("outbound.crm").pending, lag("outbound.crm").state) == (1, "failing")


def test_a_webhook_whose_host_is_found_too_late_gets_nothing_out_of_turn(slow_dns):
    with receiving() as receiver:
        url = f"http://slow.test:{receiver.server_port}"
        events_command("webhook", "crm", url, "--type", "bell.rang")
        ring("a1")
        deliver_in_time()
        assert "cannot be reached: It took more than 0.5 s" in lag("outbound.crm").error

        slow_dns.set()
        eventually(calls_have_ended)

    assert receiver.requests == []


def test_a_broker_that_drips_is_hung_up_on_by_the_relay(dripping, settings):
    broker = dripping(**ENDLESS_FRAME)
    settings.KESTREL_RELAY_URL = f"amqp://127.0.0.1:{broker.port}"
    events_command("relay", "erp", "kestrel", "--type", "bell.rang")
    ring("a1")
    deliver_in_time()

    assert eventually(lambda: broker.calls)[0].wait(30)
    assert (lag("outbound.erp").pending, lag("outbound.erp").parked) == (1, 0)
    assert "did not confirm" in lag("outbound.erp").error
    eventually(calls_have_ended)
    pools.reset()


@pytest.mark.parametrize(
    ("tls", "answer"), [(False, {"drop": b"220-wait\r\n"}), (True, ENDLESS_HANDSHAKE)]
)
def test_a_mail_server_that_drips_is_an_outage(inbox, dripping, settings, tls, answer):
    server = dripping(**answer)
    settings.EMAIL_PORT, settings.EMAIL_USE_SSL = server.port, tls
    send_mail(letter())
    deliver_in_time()

    assert eventually(lambda: server.calls)[0].wait(30)
    assert (lag("mail.send").pending, lag("mail.send").parked) == (1, 0)
    assert "takes no mail" in lag("mail.send").error


def test_mail_whose_server_is_found_too_late_is_not_sent_behind_the_bus_s_back(
    inbox, slow_dns, settings
):
    settings.EMAIL_HOST = "slow.test"
    send_mail(letter())
    deliver_in_time()
    slow_dns.set()
    eventually(calls_have_ended)

    assert (inbox.messages, lag("mail.send").pending) == ([], 1)


def test_removing_a_subscriber_waits_for_no_import_and_leaves_nothing_behind():
    with receiving() as receiver:
        events_command("webhook", "crm", receiver.url, "--type", "bell.rang")
    with transaction.atomic():
        publish(BellRang(door="a"))
        in_thread(lambda: events_command("remove", "outbound.crm")).result(30)
        in_thread(lambda: ring("b1")).result(30)

    assert queries.status(now=timezone.now()).pending == 0
    operations.prune(now=timezone.now())
    assert not Delivery.objects.exists()


@pytest.fixture
def all_hang(installation, database_url, dripping):
    """Four webhooks, mail and ENTSO-E, with deadlines beyond the test, beside one worker thread."""
    services = [dripping(**ENDLESS_HEADER) for _ in range(5)] + [dripping(b"220-wait\r\n")]
    *receivers, entsoe, mail = services
    for number, receiver in enumerate(receivers):
        url = f"http://127.0.0.1:{receiver.port}"
        events_command("webhook", f"crm{number}", url, "--type", "reading.received")
    send_mail(*(letter(key=key) for key in "abcdefgh"))
    installation.env |= {
        "DATABASE_URL": database_url,
        "PYTHONPATH": str(ROOT),
        "KESTREL_WORKER_THREADS": "1",
        "KESTREL_WEBHOOKS_ALLOW_PRIVATE": "true",
        "KESTREL_SMTP_URL": f"smtp://127.0.0.1:{mail.port}",
        "KESTREL_ENTSOE_URL": f"http://127.0.0.1:{entsoe.port}",
        "KESTREL_ENTSOE_TOKEN": "sample-token",
        **{f"KESTREL_{each}_TIMEOUT_SECONDS": "600" for each in ("OUTBOUND", "SMTP", "ENTSOE")},
    }
    return services


def upload_and_see_it_handled(serve, hour):
    answer = serve.web.post("/readings", reading(f"2025-10-06T{hour:02}:15:00+02:00", 0.42))
    assert answer["accepted"] == 1
    serve.wait_until(
        lambda: (
            not any(each.pending for each in queries.lags(now=timezone.now()) if not each.outside)
        )
    )


@pytest.mark.system
def test_in_one_process_readings_are_handled_while_every_outside_call_hangs(
    all_hang, installation, api
):
    serve = installation.serve()
    serve.web.token = api.token
    upload_and_see_it_handled(serve, 1)
    serve.wait_until(lambda: all(each.calls for each in all_hang))

    upload_and_see_it_handled(serve, 2)

    assert not any(hung_up.is_set() for each in all_hang for hung_up in each.calls)


@pytest.mark.system
def test_scaled_out_readings_are_handled_while_redis_hangs_too(all_hang, installation, api):
    redis = Redis(installation.folder).start()
    try:
        installation.env["CELERY_BROKER_URL"] = redis.url
        for command in ("worker", "beat"):
            installation.start(sys.executable, "-m", "celery", "-A", "kestrel", command)
        serve = installation.serve("--no-worker")
        serve.web.token = api.token
        serve.wait_until(lambda: serve.web.get("/status")["workerAlive"])
        upload_and_see_it_handled(serve, 1)
        serve.wait_until(lambda: all(each.calls for each in all_hang))

        os.kill(redis.pid, signal.SIGSTOP)
        for hour in (2, 3):
            upload_and_see_it_handled(serve, hour)

        serve.wait_until(lambda: "The broker is away" in serve.output)
        assert not any(hung_up.is_set() for each in all_hang for hung_up in each.calls)
    finally:
        redis.close()
