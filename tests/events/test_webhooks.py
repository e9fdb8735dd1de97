"""Webhooks, sent to a receiver that each test starts on loopback."""

import json
import socket
import ssl
import subprocess
from datetime import timedelta
from threading import Event

import pytest
from django.core.management import CommandError
from django.db import transaction
from standardwebhooks import Webhook, WebhookVerificationError

from kestrel.events import queries
from kestrel.events.models import Delivery, Destination
from kestrel.events.outbound import webhooks
from kestrel.events.outbound.addresses import is_public
from tests.events.receiver import receiving
from tests.events.sample import (
    DoorOpened,
    commit,
    deliver,
    deliver_with_retries,
    events_command,
    lag,
    ring,
)
from tests.support.brokers import program
from tests.support.database import in_thread
from tests.support.staff import staff_client

pytestmark = pytest.mark.usefixtures("db", "clock", "one_partition")

HOOK = "outbound.crm"


@pytest.fixture
def receiver(settings):
    settings.KESTREL_WEBHOOKS_ALLOW_PRIVATE = True
    with receiving() as server:
        yield server


def add_webhook(url):
    return events_command("webhook", "crm", url, "--type", "bell.rang").strip()


def heard(receiver):
    return ["{door}{ring}".format(**json.loads(each.body)["data"]) for each in receiver.requests]


def test_a_webhook_gets_the_feed_s_cloud_event_signed_with_its_secret(api, receiver):
    secret = add_webhook(f"{receiver.url}/hook?from=kestrel")
    ring("é1")
    commit(DoorOpened(door="not asked for"))
    deliver()

    [request] = receiver.requests
    event = Webhook(secret).verify(request.body, dict(request.headers))
    assert event == api.get("/events").json()["items"][0]
    assert (request.path, request.headers["webhook-id"]) == ("/hook?from=kestrel", event["id"])
    assert request.headers["Content-Type"] == "application/cloudevents+json"
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(request.body + b" ", dict(request.headers))


def test_a_refused_event_comes_again_with_its_id_before_its_subject_goes_on(receiver, clock):
    secret = add_webhook(receiver.url)
    receiver.answer = lambda request: 500 if heard(receiver) == ["a1"] else 200
    ring("a1", "a2", "b1")
    deliver()
    assert heard(receiver) == ["a1", "b1"]

    clock.advance(timedelta(hours=1))
    deliver()

    assert heard(receiver) == ["a1", "b1", "a1", "a2"]
    first, _, again, _ = receiver.requests
    assert again.headers["webhook-id"] == first.headers["webhook-id"]
    assert Webhook(secret).verify(again.body, dict(again.headers)), "signed with the present time"


@pytest.mark.parametrize("status", [429, 502, 503])
def test_a_receiver_that_is_busy_or_away_costs_no_attempts(receiver, clock, status):
    add_webhook(receiver.url)
    receiver.answer = lambda request: status
    ring("a1", "a2")
    deliver_with_retries(clock)
    assert (lag(HOOK).pending, lag(HOOK).parked) == (2, 0)
    assert f"answered {status}" in lag(HOOK).error

    receiver.answer = lambda request: 200
    deliver()

    assert heard(receiver)[-2:] == ["a1", "a2"]
    assert (lag(HOOK).pending, lag(HOOK).state) == (0, "running")


def test_a_receiver_that_is_down_costs_no_attempts_and_breaches_no_objective(settings, clock):
    settings.KESTREL_WEBHOOKS_ALLOW_PRIVATE = True
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        add_webhook(f"http://127.0.0.1:{not_listening.getsockname()[1]}/")
        ring("a1")
        deliver_with_retries(clock)

    assert (lag(HOOK).pending, lag(HOOK).parked, lag(HOOK).fresh) == (1, 0, True)
    assert "cannot be reached" in lag(HOOK).error


@pytest.mark.system
def test_https_needs_a_certificate_that_is_trusted(settings, tmp_path, monkeypatch, clock):
    settings.KESTREL_WEBHOOKS_ALLOW_PRIVATE = True
    pem = tmp_path / "receiver.pem"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *request.split(), "-keyout", pem, "-out", pem], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with receiving(tls) as receiver:
        add_webhook(receiver.url)
        ring("a1")
        deliver_with_retries(clock, rounds=1)
        assert "certificate verify failed" in lag(HOOK).error

        monkeypatch.setattr(webhooks, "_tls", lambda: ssl.create_default_context(cafile=pem))
        deliver()

    assert heard(receiver) == ["a1"]


def test_a_redirect_is_not_followed(receiver):
    add_webhook(receiver.url)
    receiver.answer = lambda request: 307
    ring("a1")
    deliver()

    assert heard(receiver) == ["a1"]
    assert "answered 307" in queries.failed_events().get().error


def silence(request):
    request.rfile.read()


def trickle(request):
    try:
        while not Event().wait(0.02):
            request.wfile.write(b"H")
    except OSError:
        return


def nonsense(request):
    request.wfile.write(b"Hello\r\n")


@pytest.mark.parametrize("answer", [silence, trickle, nonsense])
def test_a_receiver_that_gives_no_proper_answer_is_given_up_on(receiver, settings, answer):
    settings.KESTREL_OUTBOUND_TIMEOUT_SECONDS = 0.3
    settings.KESTREL_BUS_ATTEMPTS = 1
    add_webhook(receiver.url)
    receiver.answer = answer
    ring("a1")
    deliver()

    assert "no HTTP answer within 0.3 s" in queries.failed_events().get().error


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
def test_a_private_address_is_refused_however_it_is_spelled(receiver, settings, host):
    settings.KESTREL_WEBHOOKS_ALLOW_PRIVATE = False

    with pytest.raises(CommandError, match="KESTREL_WEBHOOKS_ALLOW_PRIVATE"):
        add_webhook(f"http://{host}:{receiver.server_port}/")
    assert not Destination.objects.exists()


def test_the_address_is_checked_again_at_each_sending(receiver, settings):
    add_webhook(receiver.url)
    settings.KESTREL_WEBHOOKS_ALLOW_PRIVATE = False
    ring("a1")
    deliver()

    assert heard(receiver) == []
    assert (lag(HOOK).pending, lag(HOOK).parked) == (1, 0)
    assert "has a private address" in lag(HOOK).error


def test_only_addresses_on_the_internet_count_as_public():
    private = ["10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1", "0.0.0.0"]
    private += ["224.0.0.1", "::", "::1", "fd00::1", "fe80::1", "fec0::1", "ff0e::1"]
    wrapped_in_ipv6 = ["::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"]
    public = ["93.184.216.34", "2a00::1", "::ffff:93.184.216.34", "64:ff9b::93.184.216.34"]

    assert list(filter(is_public, private + wrapped_in_ipv6 + public)) == public


@pytest.mark.parametrize(
    "url",
    [
        "localhost/hook",
        "ftp://localhost/",
        "http://me:secret@localhost/",
        "http://localhost:port/",
        "http://localhost/a b",
        "http://localhost/\r\nX-Header: 1",
    ],
)
def test_what_is_no_webhook_s_url_is_refused(url):
    with pytest.raises(CommandError, match="not a webhook's URL"):
        add_webhook(url)


def test_adding_a_webhook_does_not_wait_for_a_long_import(receiver):
    with transaction.atomic():
        ring("a1")
        in_thread(lambda: add_webhook(receiver.url)).result(30)
    ring("a2")
    deliver()

    assert heard(receiver) == ["a2"]


def test_an_unknown_type_or_a_taken_name_is_refused(receiver):
    with pytest.raises(CommandError, match=r"no event type bell\.rung\. There are: .*bell\.rang"):
        events_command("webhook", "crm", receiver.url, "--type", "bell.rung")
    add_webhook(receiver.url)
    with pytest.raises(CommandError, match="already exists"):
        add_webhook(receiver.url)


def test_staff_add_change_and_remove_a_webhook_in_the_admin(receiver):
    staff, pages = staff_client("Operations"), "/admin/events/destination"
    form = {"name": "crm", "url": receiver.url, "types": ["door.opened"]}
    assert "either a webhook" in staff.post(f"{pages}/add/", form | {"exchange": "both"}).text
    staff.post(f"{pages}/add/", form)
    webhook = Destination.objects.get()
    assert webhook.secret in staff.get(f"{pages}/{webhook.pk}/change/").text

    staff.post(f"{pages}/{webhook.pk}/change/", form | {"types": ["bell.rang"]})
    ring("a1")
    deliver()
    ring("a2")
    staff.post(
        f"/admin/events/subscription/{webhook.subscription_id}/do/remove/", {"_confirmed": 1}
    )

    [request] = receiver.requests
    assert Webhook(webhook.secret).verify(request.body, dict(request.headers))
    assert not Destination.objects.exists()
    assert not Delivery.objects.exists()
