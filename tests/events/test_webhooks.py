"""Webhooks, sent to a receiver that each test starts on loopback."""

import json
import socket
import ssl
from datetime import timedelta
from email.utils import format_datetime
from threading import Event

import pytest
from django.core.management import CommandError
from django.db import transaction
from django.utils import timezone
from standardwebhooks import Webhook, WebhookVerificationError

from kestrel.core import http
from kestrel.events import queries
from kestrel.events.models import Delivery, Destination, Skip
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
from tests.support.certificates import server_tls
from tests.support.database import in_thread
from tests.support.forms import OpenForm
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


@pytest.mark.parametrize("status", [429, 502, 503, 504])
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


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (503, True)])
def test_every_partition_waits_as_long_as_the_receiver_asks(
    receiver, settings, clock, status, as_date
):
    settings.KESTREL_BUS_PARTITIONS = 4
    add_webhook(receiver.url)
    in_an_hour = format_datetime(timezone.now() + timedelta(hours=1), usegmt=True)
    receiver.answer = lambda request: status
    receiver.headers["Retry-After"] = in_an_hour if as_date else "3600"
    ring(*(f"{door}1" for door in "abcdefgh"))
    deliver_with_retries(clock, rounds=6)
    assert len(receiver.requests) == 1

    receiver.answer = lambda request: 200
    deliver()

    assert (len(receiver.requests), lag(HOOK).pending) == (9, 0)


@pytest.mark.parametrize("asked", ["soon", "-1", "9" * 400, "Fri, 31 Dec 99999 23:59:59 GMT"])
def test_a_wait_that_makes_no_sense_stops_nothing_for_long(receiver, clock, asked):
    add_webhook(receiver.url)
    receiver.answer, receiver.headers["Retry-After"] = lambda request: 429, asked
    ring("a1")
    deliver()
    assert lag(HOOK).parked == 0

    receiver.answer = lambda request: 200
    clock.advance(timedelta(hours=6))

    assert deliver().handled == 1


def test_a_receiver_that_is_gone_is_disabled_until_staff_resume_it(receiver, clock, staff):
    add_webhook(receiver.url)
    receiver.answer = lambda request: 410
    ring("a1", "b1")
    deliver_with_retries(clock)
    assert (heard(receiver), lag(HOOK).pending, lag(HOOK).dead) == (["a1"], 2, 0)
    for page in ("/admin/", "/admin/events/destination/", "/admin/events/subscription/"):
        assert "Disabled" in staff.get(page).text
    assert "Everything is processed" in staff.get("/admin/").text  # the objective is not about it

    receiver.answer = lambda request: 200
    events_command("resume", HOOK)
    deliver()

    assert (sorted(heard(receiver)[1:]), lag(HOOK).state) == (["a1", "b1"], "running")


@pytest.mark.parametrize("status", [500, 503])
def test_staff_see_a_failing_webhook_on_its_list_and_the_start_page(receiver, clock, staff, status):
    def pages_that_tell():
        return sum("Failing" in staff.get(f"/admin/{p}").text for p in ("", "events/destination/"))

    add_webhook(receiver.url)
    receiver.answer = lambda request: status
    ring("a1")
    deliver()
    assert pages_that_tell() == 2

    receiver.answer = lambda request: 200
    deliver_with_retries(clock, rounds=2)

    assert pages_that_tell() == 0


def test_all_that_waits_for_a_failing_subscriber_can_be_skipped(receiver, clock, monkeypatch):
    monkeypatch.setattr("kestrel.events.operations.failures.AT_ONCE", 2)
    add_webhook(receiver.url)
    ring("a1", "a2", "a3", "b1", "b2", "c1")
    with pytest.raises(CommandError, match="is not failing"):
        events_command("skip-pending", HOOK, "--reason", "Too old")
    clock.advance(timedelta(hours=1))
    before = timezone.now().isoformat()
    ring("a4", "d1")
    receiver.answer = lambda request: 500 if heard(receiver)[-1] == "a1" else 503
    deliver()
    assert (lag(HOOK).parked, lag(HOOK).failing) == (1, True)

    said = events_command("skip-pending", HOOK, "--reason", "Too old", "--before", before)
    receiver.requests, receiver.answer = [], lambda request: 200
    deliver_with_retries(clock, rounds=2)

    assert (said, Skip.objects.filter(reason="Too old").count()) == ("6 skipped.\n", 6)
    assert (sorted(heard(receiver)), lag(HOOK).pending) == (["a4", "d1"], 0)


def test_staff_skip_them_in_the_admin_even_during_a_call(receiver, clock):
    add_webhook(receiver.url)
    receiver.answer = lambda request: 503
    ring("a1", "b1")
    deliver_with_retries(clock, rounds=1)
    row = Destination.objects.get().subscription_id
    page = f"/admin/events/subscription/{row}/do/skip_pending/"
    form = OpenForm(staff_client("Operations"), page)

    def skip_and_fail(request):
        in_thread(lambda: form.send(reason="The CRM was replaced")).result(30)
        return 500

    receiver.answer = skip_and_fail
    deliver()

    assert (lag(HOOK).pending, lag(HOOK).parked, lag(HOOK).state) == (0, 0, "running")
    assert Skip.objects.filter(reason="The CRM was replaced").count() == 2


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
    with receiving(server_tls(pem)) as receiver:
        add_webhook(receiver.url)
        ring("a1")
        deliver_with_retries(clock, rounds=1)
        assert "certificate verify failed" in lag(HOOK).error

        monkeypatch.setattr(http, "_tls", lambda: ssl.create_default_context(cafile=pem))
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
    assert "Give one of a webhook" in staff.post(f"{pages}/add/", form | {"exchange": "both"}).text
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
