"""The bus's own figures. Its counters are raised inside the statements that do the work."""

from collections.abc import Iterator
from itertools import accumulate

from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.utils import floatToGoString

from kestrel.events import queries
from kestrel.events.delivery.batches import LATENCY_BOUNDS
from kestrel.events.models import PeriodicTask
from kestrel.events.monitoring import SOURCES, Counter, Totals, gauge

Counter("events_published", "Events that were committed.", ["type"])
Counter("handler_errors", "Events, or whole batches, that a handler failed on.", ["subscriber"])
Counter("handler_retries", "Attempts that followed a failure.", ["subscriber"])
Counter("inbound_cloudevents", "CloudEvents received: new, or a duplicate.", ["outcome"])

# The name of each gauge, the attribute of `Lag` that it shows, and what it means.
PER_SUBSCRIBER = [
    ("pending_deliveries", "pending", "Deliveries not yet handled."),
    ("oldest_pending_seconds", "oldest_pending_seconds", "Age of the oldest of those."),
    ("parked_subjects", "parked", "Subjects that wait behind a failed event."),
    ("dead_letters", "dead", "Failed events that wait for staff."),
    ("oldest_dead_letter_seconds", "oldest_dead_seconds", "Age of the oldest of those."),
    ("subscriber_paused", "paused", "1 while staff have paused it."),
    ("subscriber_failing", "failing", "1 while the subscriber as a whole backs off."),
    ("subscriber_outside", "outside", "1 when it calls another system."),
]


def backlog(totals: Totals) -> Iterator[Metric]:
    status = queries.status(now=timezone.now())
    for name, attribute, meaning in PER_SUBSCRIBER:
        family = GaugeMetricFamily(f"kestrel_{name}", meaning, labels=["subscriber"])
        for lag in status.subscribers:
            family.add_metric([lag.name], getattr(lag, attribute))
        yield family
    yield GaugeMetricFamily(
        "kestrel_freshness_objective_seconds",
        "How long an event may wait for one of Kestrel's own subscribers.",
        status.objective_seconds,
    )
    yield GaugeMetricFamily(
        "kestrel_sweep_timestamp_seconds",
        "When a worker last swept; 0 if none ever has.",
        status.swept_at.timestamp() if status.swept_at else 0,
    )


def latency(totals: Totals) -> Iterator[Metric]:
    family = HistogramMetricFamily(
        "kestrel_handling_latency_seconds", "From publishing to handled.", labels=["subscriber"]
    )
    counts = totals.get("latency", {})
    for name in sorted({name for name, _ in counts}):
        within = accumulate(counts.get((name, str(bound)), 0) for bound in LATENCY_BOUNDS)
        buckets = list(zip(map(floatToGoString, LATENCY_BOUNDS), within, strict=True))
        family.add_metric([name], buckets, totals.get("latency_sum", {}).get((name,), 0))
    yield family


SOURCES.extend([backlog, latency])


@gauge("failing_periodic_tasks", "Periodic tasks whose last run failed.")
def failing_periodic_tasks() -> int:
    return PeriodicTask.objects.exclude(error="").count()
