"""What uploads are compared with: a row per reading, written with no HTTP and no subscribers.

Each gives the readings a second of one try, on empty tables, committing once per request's worth.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from django.db import connection, models, transaction

from apps.metering.queries import QUARTER
from benchmarks.fleet import QUARTERS, WHOLE_DAY, Group
from kestrel.core.periods import midnight


class Reading(models.Model):  # noqa: DJ008
    """As narrow as it can be, with the one index that finds a meter's readings."""

    pk = models.CompositePrimaryKey("ean", "starts_at")
    ean = models.BigIntegerField()
    starts_at = models.DateTimeField()
    wh = models.IntegerField()

    class Meta:
        app_label = "baseline"


class Outbox(models.Model):  # noqa: DJ008
    id = models.BigAutoField(primary_key=True)
    payload = models.JSONField()

    class Meta:
        app_label = "baseline"


def raw_copy(groups: Sequence[Group], day: date) -> float:
    """`COPY` of text that is ready, in the order of the index."""
    starts = [(midnight(day) + QUARTER * quarter).isoformat() for quarter in WHOLE_DAY]
    seconds = 0.0
    with _tables(Reading), connection.cursor() as cursor:
        for group in groups:
            text = "".join(
                f"{ean}\t{start}\t{wh}\n"
                for ean, used in zip(group.eans, group.usage(day).tolist(), strict=True)
                for start, wh in zip(starts, used, strict=True)
            ).encode()
            began = time.perf_counter()
            with cursor.copy("COPY baseline_reading (ean, starts_at, wh) FROM STDIN") as copy:
                copy.write(text)
            seconds += time.perf_counter() - began
    return sum(len(group.eans) for group in groups) * QUARTERS / seconds


def plain_django(groups: Sequence[Group], day: date) -> float:
    """`bulk_create` of a row and an outbox row for one interval, from values that are parsed."""
    start = midnight(day)
    text = start.isoformat()
    seconds = 0.0
    with _tables(Reading, Outbox):
        for group in groups:
            given = list(zip(map(int, group.eans), group.usage(day)[:, 0].tolist(), strict=True))
            began = time.perf_counter()
            with transaction.atomic():
                Reading.objects.bulk_create(
                    Reading(ean=ean, starts_at=start, wh=wh) for ean, wh in given
                )
                Outbox.objects.bulk_create(
                    Outbox(payload={"ean": ean, "startsAt": text, "wh": wh}) for ean, wh in given
                )
            seconds += time.perf_counter() - began
    return sum(len(group.eans) for group in groups) / seconds


@contextmanager
def _tables(*tables: type[models.Model]) -> Iterator[None]:
    with connection.schema_editor() as editor:
        for table in tables:
            editor.create_model(table)
    yield
    with connection.schema_editor() as editor:
        for table in tables:
            editor.delete_model(table)
