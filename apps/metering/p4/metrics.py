from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily, Metric

from apps.metering.p4 import queries
from apps.metering.p4.models import Trouble
from kestrel.events.monitoring import SOURCES, Totals, gauge


def trouble(totals: Totals) -> Iterator[Metric]:
    family = GaugeMetricFamily("kestrel_p4_trouble", "1 while it lasts.", labels=["kind"])
    present = set(queries.present_trouble().values_list("kind", flat=True))
    for kind in Trouble.Kind.values:
        family.add_metric([kind], kind in present)
    yield family


SOURCES.append(trouble)


@gauge("p4_open_questions", "Days of connections that the hub has not yet answered in full.")
def open_questions() -> int:
    return queries.open_questions().count()


@gauge("p4_result_timestamp_seconds", "When the last result was collected; 0 if none is kept.")
def last_result() -> float:
    last = queries.last_collected_at()
    return last.timestamp() if last else 0
