import json
import logging
from datetime import timedelta

import pytest
from django.db import transaction
from django.http import HttpResponse
from django.test import Client, RequestFactory
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from kestrel.events import monitoring, queries, tasks
from kestrel.events.bus import publish
from kestrel.events.monitoring import tracing
from kestrel.events.monitoring.causes import Cause, caused_by
from kestrel.events.monitoring.tracing import CorrelationMiddleware
from tests.events.receiver import receiving
from tests.events.sample import (
    BellRang,
    DoorOpened,
    Flaky,
    deliver,
    deliver_with_retries,
    events_command,
    note,
    ring,
    scrape,
)
from tests.support.metering import reading
from tests.support.staff import staff_client

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
TRACEPARENT = f"00-{TRACE}-00f067aa0ba902b7-01"
READING = reading("2026-10-06T02:15:00+02:00", 0.42)


def request_that_rings(*rings, **headers):
    def view(request):
        ring(*rings)
        return HttpResponse()

    return CorrelationMiddleware(view)(RequestFactory().post("/", headers=headers))


def open_each(events):
    for event in events:
        publish(DoorOpened(door=event.door))


def test_an_effect_names_its_cause_even_in_a_batch_of_several_requests(
    api, subscribe, one_partition
):
    subscribe("opener", open_each, to=[BellRang])
    answer = request_that_rings("a1", traceparent=TRACEPARENT)
    request_that_rings("b1", x_correlation_id="second")
    deliver()

    a, b, open_a, open_b = api.get("/events").json()["items"]

    assert answer["X-Correlation-ID"] == a["correlationid"] == open_a["correlationid"] == TRACE
    assert (open_a["causationid"], open_a["traceparent"]) == (a["id"], TRACEPARENT)
    assert (open_b["causationid"], open_b["correlationid"]) == (b["id"], "second")


def test_unusable_tracing_headers_are_passed_over(api):
    answer = api.client.get("/healthz", headers={"traceparent": "x", "X-Correlation-ID": "<b>"})
    assert len(answer["X-Correlation-ID"]) == 32


def test_spans_run_from_the_request_through_every_subscriber(
    subscribe, settings, monkeypatch, one_partition
):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(tracing, "tracer", lambda: provider.get_tracer("test"))
    settings.KESTREL_TRACES_URL = "in memory"
    subscribe("opener", open_each, to=[BellRang])
    subscribe("porter", lambda events: None, to=[DoorOpened])

    request_that_rings("a1", "b1", traceparent=TRACEPARENT)
    deliver()

    request, opener, porter = spans = exporter.get_finished_spans()
    assert [span.name for span in spans] == ["POST", "process opener", "process porter"]
    assert {f"{span.context.trace_id:032x}" for span in spans} == {TRACE}
    assert opener.parent.span_id == request.context.span_id
    assert porter.parent.span_id == opener.context.span_id


@pytest.mark.system
def test_spans_reach_the_collector_that_the_environment_names(api, installation, database_url):
    api.post("/readings", READING, headers={"traceparent": TRACEPARENT}, expect=200)
    with receiving() as collector:
        installation.env["DATABASE_URL"] = database_url
        installation.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = collector.url
        installation.run("events", "drain")

    assert {request.path for request in collector.requests} == {"/v1/traces"}
    exported = b"".join(request.body for request in collector.requests)
    assert bytes.fromhex(TRACE) in exported
    assert b"process billing.booking" in exported


def test_a_log_line_is_json_with_the_correlation_id(subscribe, monkeypatch):
    [handler] = [each for each in logging.getLogger().handlers if each.name == "stderr"]
    lines = []
    monkeypatch.setattr(handler, "emit", lambda record: lines.append(handler.format(record)))
    subscribe("notes", Flaky("a1"), to=[BellRang])
    request_that_rings("a1", x_correlation_id="mine")
    deliver()

    line = json.loads(lines[0])
    assert (line["correlation_id"], line["level"]) == ("mine", "WARNING")
    assert "cannot hear door a" in line["exc_info"]


def test_one_page_shows_causes_effects_and_what_each_subscriber_did(subscribe, staff, settings):
    settings.KESTREL_BUS_ATTEMPTS = 1
    subscribe("opener", open_each, to=[BellRang])
    subscribe("notes", Flaky("a1"), to=[BellRang])
    subscribe("porter", lambda events: None, to=[DoorOpened])
    events_command("pause", "porter")
    request_that_rings("a1", "a2", x_correlation_id="mine")
    deliver()

    page = staff.get("/admin/events/storedevent/timeline/mine/")

    assert [
        (step.depth, step.envelope.type, {fate.subscriber: fate.state for fate in step.fates})
        for step in page.context["steps"]
    ] == [
        (0, "bell.rang", {"notes": "dead", "opener": "handled"}),
        (1, "door.opened", {"porter": "pending"}),
        (0, "bell.rang", {"notes": "held", "opener": "handled"}),
        (1, "door.opened", {"porter": "pending"}),
    ]
    assert [step.envelope.gist for step in page.context["steps"][::2]] == ["ring 1", "ring 2"]
    assert page.text.count("cannot hear door a") == 1, "a held event has not failed itself"
    failure = f"/admin/events/parkedsubject/{queries.failed_events().get().pk}/change/"
    assert failure in page.text
    assert "None: a dead letter" in staff.get(failure).text
    effect = staff.get("/admin/events/storedevent/?q=open-a").context["cl"].result_list[0]
    alone = staff.get(f"/admin/events/storedevent/{effect.pk}/change/").context["steps"]
    assert [step.envelope.type for step in alone] == ["bell.rang", "door.opened"]
    assert queries.find_events(str(effect.envelope.id)).get() == effect


def test_effects_that_were_published_together_are_each_found_by_their_own_request(subscribe):
    def open_all(events):
        publish(*[DoorOpened(door=event.door.removeprefix("open-")) for event in events])

    subscribe("opener", open_all, to=[BellRang])
    doors = "abcdefgh"  # more than there are partitions, so some share a batch
    for door in doors:
        with transaction.atomic(), caused_by(Cause(f"for-{door}")):
            publish(BellRang(door=f"open-{door}", ring=1))
    deliver()

    for door in doors:
        found = queries.find_events(f"for-{door}").order_by("pk")
        assert [(each.type, each.subject) for each in found] == [
            ("bell.rang", f"open-{door}"),
            ("door.opened", f"open-{door}"),
        ]


@pytest.mark.parametrize("page", ["storedevent/timeline/a/", "subscription/", "destination/"])
def test_the_pages_are_for_operations_staff(db, page):
    assert staff_client("Operations").get(f"/admin/events/{page}").status_code == 200
    assert staff_client("Billing").get(f"/admin/events/{page}").status_code == 403


def test_a_freshness_breach_shows_with_no_worker_alive(api, staff, subscribe, clock):
    subscribe("notes", note, to=[BellRang])
    tasks.sweep()
    ring("a1")
    assert api.get("/status").json()["workerAlive"]
    clock.advance(timedelta(minutes=29))
    assert api.get("/status").json()["fresh"]

    clock.advance(timedelta(minutes=2))

    status = api.get("/status").json()
    assert (status["fresh"], status["workerAlive"]) == (False, False)
    assert status["oldestPendingSeconds"] >= 31 * 60
    assert "objective is breached" in staff.get("/admin/events/subscription/").text
    assert "objective is breached" in events_command("status")


def test_metrics_count_what_was_committed(api, subscribe, clock, settings):
    settings.KESTREL_BUS_ATTEMPTS = 2
    subscribe("notes", Flaky("a1"), to=[BellRang])
    ring("a1", "a2", "b1", "c1")
    clock.advance(timedelta(minutes=2))
    deliver_with_retries(clock, rounds=2)
    monitoring.merge_increments()

    figures = scrape(api)

    assert figures["kestrel_events_published_total", "bell.rang"] == 4
    assert figures["kestrel_handler_errors_total", "notes"] == 2
    assert figures["kestrel_handler_retries_total", "notes"] == 1
    assert figures["kestrel_pending_deliveries", "notes"] == 2
    assert figures["kestrel_dead_letters", "notes"] == 1
    assert figures["kestrel_oldest_dead_letter_seconds", "notes"] >= 11 * 60
    assert figures["kestrel_handling_latency_seconds_bucket", "60.0", "notes"] == 0
    assert figures["kestrel_handling_latency_seconds_bucket", "300.0", "notes"] == 2
    assert figures["kestrel_sweep_timestamp_seconds",] == 0


def test_metrics_need_a_token(db):
    assert Client().get("/metrics").status_code == 401
