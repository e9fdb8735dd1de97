"""The client against a stand-in for the hub, over TLS on loopback."""

import io
import ssl
from contextlib import suppress
from datetime import timedelta

import psycopg
import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from apps.metering.p4 import operations
from apps.metering.p4.models import Question, Result
from apps.metering.p4.queries import open_questions, present_trouble
from kestrel.core import http
from kestrel.events.schedule import run_if_due
from tests.support.contracts import (
    EAN,
    WINDOWS,
    add_contract,
    add_household,
    customer_form,
    ean_of,
    product_form,
)
from tests.support.database import at_once
from tests.support.metering import findings, stored, upload
from tests.support.p4 import (
    EXPIRES_AT,
    certificate,
    fault,
    point,
    receipt,
    rejection,
    result,
    steady_meter,
)
from tests.support.staff import staff_client

YESTERDAY, TODAY = "2026-10-05", "2026-10-06"
HALF_A_DAY = timedelta(hours=12, minutes=1)


def fetch():
    """Returns the trouble that there is after a round."""
    operations.tidy(now=timezone.now())
    with suppress(CommandError):
        call_command("p4", stdout=io.StringIO())
    return dict(present_trouble().values_list("kind", "detail"))


def days_of_intervals(hub):
    return sorted(day for _, day, reason in hub.questions if reason == "INT")


@pytest.fixture
def consenting(api, clock):
    """A customer since yesterday, who allows quarter-hour data."""
    clock.set(f"{YESTERDAY}T09:00:00+02:00")
    add_household(api, from_=YESTERDAY)
    api.put("/customers/C-1/consent", {}, expect=200)
    clock.set(f"{TODAY}T12:00:00+02:00")


def test_the_schedule_fetches_registers_for_all_and_intervals_with_consent(api, hub, consenting):
    add_household(api, 2, from_=YESTERDAY)

    for task in ["plan_questions", "fetch"]:
        run_if_due(f"apps.metering.p4.tasks.{task}", now=timezone.now())

    days = [(ean_of(n), day, "DAY") for n in (1, 2) for day in (YESTERDAY, TODAY)]
    assert sorted(hub.questions) == sorted([*days, (EAN, YESTERDAY, "INT")])
    assert stored(YESTERDAY).values.tolist() == [100] * 96
    assert stored(YESTERDAY, ean=ean_of(2)).values.sum() == 9600
    assert (fetch(), len(hub.batches), Result.objects.count()) == ({}, 1, 1)


def test_only_supplied_days_within_the_bound_are_asked_for_in_batches(api, hub, settings):
    settings.KESTREL_P4_BATCH = 4
    add_household(api)
    add_household(api, 2, to="2026-09-30")
    add_household(api, 3, from_="2026-10-07")
    api.put("/customers/C-1/consent", {}, expect=200)  # today, so for no day that is over

    at_once(fetch, fetch)

    assert sorted(day for ean, day, _ in hub.questions if ean == EAN)[::7] == ["2026-09-29", TODAY]
    assert [day for ean, day, _ in sorted(hub.questions) if ean != EAN] == [
        "2026-09-29",
        "2026-09-30",
    ]
    assert (len(hub.questions), max(map(len, hub.batches))) == (10, 4)
    assert not open_questions().exists()


def test_no_intervals_are_asked_or_stored_once_consent_is_withdrawn(api, hub, consenting, clock):
    hub.instead["resultrequest"] = 200, result()
    fetch()
    api.send("DELETE", "/customers/C-1/consent", b"", expect=200)
    hub.instead.clear()
    clock.advance(2 * HALF_A_DAY)

    fetch()

    assert [reason for _, _, reason in hub.questions].count("INT") == 1
    assert len(set(stored(YESTERDAY).values.tolist())) > 1  # spread from the daily registers
    assert stored(YESTERDAY).values.sum() == 9600
    assert not open_questions().exists()


def test_consent_covers_no_day_of_the_next_customer(api, hub, clock):
    clock.set("2026-10-01T09:00:00+02:00")
    add_household(api, from_="2026-10-01", to="2026-10-03")
    api.put("/customers/C-1/consent", {}, expect=200)
    api.post("/customers", customer_form(id="C-2"), expect=201)
    add_contract(api, id="CT-2", customer="C-2", from_="2026-10-03")
    clock.set(f"{TODAY}T12:00:00+02:00")
    unasked = steady_meter(EAN, YESTERDAY, "INT")
    hub.results += [result(unasked), result(unasked.replace(">INT<", ">DAY<"))]

    fetch()

    assert days_of_intervals(hub) == ["2026-10-01", "2026-10-02"]
    assert len(hub.questions) == 2 + 6
    assert len(set(stored(YESTERDAY).values.tolist())) > 1  # spread from the daily registers


@pytest.mark.parametrize("product", [product_form(pricing="dynamic"), product_form(**WINDOWS)])
def test_prices_by_time_give_consent_for_their_days_and_none_before(api, hub, product):
    add_household(api, to="2026-10-04")
    api.post("/products", product, expect=201)
    add_contract(api, id="CT-2", product=product["code"], from_="2026-10-04")

    fetch()

    assert days_of_intervals(hub) == ["2026-10-04", YESTERDAY]


def test_a_rejected_day_is_a_finding_until_asking_again_brings_it(api, hub, consenting, clock):
    def without_intervals(ean, day, reason):
        return (
            point(day, reason, rejection()) if reason == "INT" else steady_meter(ean, day, reason)
        )

    hub.answer = without_intervals
    assert (fetch(), findings(api)) == ({}, ["p4_int_rejected"])
    hub.answer = steady_meter
    clock.advance(HALF_A_DAY)

    fetch()
    operations.read_result(Result.objects.earliest("id"), now=timezone.now())

    assert hub.batches[1] == [(EAN, YESTERDAY, "INT")]
    assert findings(api) == []


def test_a_silent_hub_is_reported_and_its_days_are_given_up_in_time(api, hub, clock, settings):
    add_household(api, to="2026-10-04")
    hub.answer = lambda *question: ""
    clock.set(f"{TODAY}T00:30:00+02:00")
    settings.KESTREL_P4_DAYS_BACK = 3
    seen = []
    for _ in range(5):
        seen.append(list(fetch()))
        clock.advance(HALF_A_DAY)

    assert seen == [[], [], ["silence"], ["silence"], []]
    assert hub.questions.count((EAN, "2026-10-04", "DAY")) == 4
    assert not Result.objects.exists()
    assert "kestrel_p4_questions_given_up_total 2.0" in api.client.get("/metrics").text


def test_a_repeated_or_reread_result_undoes_no_correction(api, hub, consenting, clock):
    document = result(steady_meter(EAN, YESTERDAY, "INT"))
    hub.instead["resultrequest"] = 200, document  # for ever
    fetch()
    clock.advance(timedelta(minutes=1))
    upload(api, YESTERDAY, 0.05)
    staff = staff_client("Metering")

    fetch()
    url = f"/admin/p4/result/{Result.objects.get().pk}"
    page = staff.post(f"{url}/do/read_again/", {"_confirmed": 1}, follow=True)

    assert "has been read again" in page.text
    assert stored(YESTERDAY).values[:2].tolist() == [50, 100]
    assert staff.get(f"{url}/do/download/").getvalue() == document
    assert "9.600 kWh import" in staff.get(f"{url}/change/").text


@pytest.mark.parametrize(
    ("call", "answer", "kind", "cause"),
    [
        ("request", (500, fault(12, "<![CDATA[<b>Busy]]>")), "asking", "fault: 12 <b>Busy"),
        ("request", (200, receipt(rejection("201", "Too many"))), "asking", "batch: 201 Too many"),
        ("request", (200, b"<html>Welcome</html>"), "asking", "not one of P4"),
        ("resultrequest", (500, fault(3, "Down")), "collecting", "fault: 3 Down"),
        ("resultrequest", (200, fault(3, "Down")), "collecting", "fault: 3 Down"),
        ("resultrequest", (503, b""), "collecting", "status 503"),
    ],
    ids=range(6),
)
def test_a_fault_shows_everywhere_until_it_is_over(
    api, hub, consenting, clock, call, answer, kind, cause
):
    hub.instead[call] = answer
    staff = staff_client("Metering")

    assert cause in fetch()[kind]
    assert list(fetch()) == [kind]  # also while the batch waits to be tried again
    assert f"{kind.capitalize()} fails" in staff.get("/admin/").text
    assert cause.replace("<b>", "&lt;b&gt;") in staff.get("/admin/p4/trouble/").text
    assert f'kestrel_p4_trouble{{kind="{kind}"}} 1.0' in api.client.get("/metrics").text

    hub.instead.clear()
    clock.advance(timedelta(minutes=16))
    assert fetch() == {}
    assert stored(YESTERDAY).values.sum() == 9600


def test_a_result_that_cannot_be_read_is_kept_until_it_can(api, hub, consenting, settings):
    settings.KESTREL_MAX_FILE_ROWS = 1
    assert "more than 1 rows" in fetch()["unreadable"]
    settings.KESTREL_MAX_FILE_ROWS = 100

    operations.read_result(Result.objects.get(), now=timezone.now())

    assert fetch() == {}
    assert stored(YESTERDAY).values.tolist() == [100] * 96


def test_staff_give_up_a_result_and_ask_for_a_day_again(api, hub, consenting):
    fetch()
    hub.results.append(b"Under maintenance")
    assert "not well-formed" in fetch()["unreadable"]
    staff, question = staff_client("Metering"), Question.objects.get(reason="INT")

    staff.post(f"/admin/p4/result/{Result.objects.last().pk}/do/give_up/", {"_confirmed": 1})
    chosen = {"action": "ask_again", "_selected_action": question.pk, "_confirmed": 1}
    staff.post("/admin/p4/question/?answered=yes", chosen)

    assert fetch() == {}
    assert hub.batches[-1] == [(EAN, YESTERDAY, "INT")]


@pytest.mark.parametrize(
    ("setting", "file", "cause"),
    [
        ("KESTREL_P4_CERTIFICATE", "stranger.pem", "may not accept the client certificate"),
        ("KESTREL_P4_CERTIFICATE", "absent.pem", "No such file"),
        ("KESTREL_P4_KEY", "stranger.pem", "not a certificate with its key"),
        ("KESTREL_P4_CA", "stranger.pem", "certificate verify failed"),
    ],
    ids=["unknown to the hub", "missing", "another's key", "a hub that is not vouched for"],
)
def test_nothing_is_exchanged_without_the_right_certificates(
    hub, consenting, settings, tmp_path, setting, file, cause
):
    certificate(tmp_path / "stranger.pem")
    setattr(settings, setting, str(tmp_path / file))

    trouble = fetch()

    assert cause in trouble["asking"]
    assert cause in trouble["collecting"]
    assert hub.batches == []


def test_the_stand_in_itself_turns_away_a_client_without_a_certificate(hub):
    tls = ssl.create_default_context(cafile=hub.settings["KESTREL_P4_CA"])

    with pytest.raises(http.NoAnswer):
        http.request("GET", hub.settings["KESTREL_P4_URL"], seconds=30, tls=tls)


def test_a_certificate_is_reported_a_month_before_it_expires(db, hub, clock):
    clock.set((EXPIRES_AT - timedelta(days=31)).isoformat())
    assert fetch() == {}

    clock.advance(timedelta(days=2))

    assert "expires on 1 January 2060" in fetch()["certificate"]


@pytest.mark.system
@pytest.mark.parametrize(
    ("table", "kept", "batches"),
    [("p4_result", 0, 2), ("metering_point", 1, 1)],
    ids=["between collecting and storing", "between storing and reading"],
)
def test_a_kill_loses_no_day(api, hub, clock, installation, database_url, table, kept, batches):
    """The process has the real clock. A lock on the table stops it at the right moment."""
    [(real,)] = connection.cursor().execute("SELECT now()").fetchall()
    clock.set(real.isoformat())
    first_day = timezone.localdate() - timedelta(days=3)
    add_household(api, from_=str(first_day))
    operations.plan_questions(now=timezone.now() - timedelta(minutes=1))
    operations.ask_batch(now=timezone.now())
    installation.env |= hub.settings | {"DATABASE_URL": database_url, "KESTREL_P4_DAYS_BACK": "3"}
    with psycopg.connect(database_url) as blocker:
        hub.before_handing_out = lambda: blocker.execute(f"LOCK {table} IN SHARE MODE")
        process = installation.start(*installation.kestrel, "p4")
        waiting = f"SELECT FROM pg_locks WHERE relation = '{table}'::regclass AND NOT granted"
        process.wait_until(lambda: connection.cursor().execute(waiting).rowcount)
        process.kill()
    hub.before_handing_out = lambda: None
    assert (len(hub.results), Result.objects.count()) == (0, kept)
    assert stored(str(first_day)).missing.all()

    clock.advance(timedelta(0) if kept else HALF_A_DAY)
    fetch()

    assert len(hub.batches) == batches
    assert stored(str(first_day)).values.sum() == 100 * len(stored(str(first_day)).values)
