from datetime import date, timedelta
from itertools import count

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.portal import queries
from apps.portal.models import DaySummary
from kestrel.core.periods import midnight
from tests.support.bus import drain
from tests.support.contracts import EAN, ean_of
from tests.support.metering import reading, upload, upload_flat


def summaries():
    return list(DaySummary.objects.order_by("ean", "day").values())


def test_a_batch_takes_as_many_statements_for_many_meters_as_for_few(api):
    def statements(meters, day):
        runs = [reading(day, [0.1] * 96, ean=ean_of(number)) for number in range(meters)]
        api.post("/readings", runs, expect=200)
        with CaptureQueriesContext(connection) as seen:
            assert drain("portal.summaries") == meters
        return len(seen)

    statements(40, "2026-10-01")

    assert statements(40, "2026-10-02") == statements(800, "2026-10-03")


def test_the_audit_finds_a_wrong_summary_and_a_rebuild_mends_it(api):
    upload_flat(api, "2026-10-01", "2026-10-04", 0.1)
    upload(api, "2026-10-02", 0.3, direction="export")
    drain()
    right = summaries()
    assert list(queries.audit()) == []

    DaySummary.objects.filter(day="2026-10-01").update(measured_import=1)
    DaySummary.objects.filter(day="2026-10-03").delete()
    assert list(queries.audit()) == [
        f"The portal's summary of {EAN} on {day} differs from the stored readings."
        for day in ("2026-10-01", "2026-10-03")
    ]

    call_command("events", "replay", "portal.summaries", "--rebuild")
    assert summaries() == right


def test_the_audit_does_not_mistake_lag_for_a_fault(api):
    upload(api, "2026-10-01", 0.1)

    assert list(queries.audit()) == []


@pytest.fixture
def eans():
    return map(ean_of, count())


runs = st.tuples(
    st.integers(0, 280),
    st.lists(st.sampled_from([None, "0", "0.125", "1.5"]), max_size=60),
    st.sampled_from(["import", "export"]),
    st.sampled_from(["measured", "estimated"]),
    st.booleans(),
)


@settings(max_examples=15)
@given(st.lists(runs, min_size=1, max_size=5))
def test_after_any_uploads_the_days_add_up_to_the_quarter_hours(api, clock, eans, uploads):
    clock.set("2026-11-01T12:00:00+01:00")
    ean = next(eans)
    for offset, amounts, direction, quality, is_drained in uploads:
        start = midnight(date(2026, 10, 24)) + timedelta(minutes=15 * offset)
        upload(
            api, start.isoformat(), ["1", *amounts], ean=ean, direction=direction, quality=quality
        )
        if is_drained:
            drain("portal.summaries")
    drain("portal.summaries")

    def figures(resolution):
        found = api.get(f"/connections/{ean}/usage", {"resolution": resolution}).json()
        del found["points"], found["resolution"], found["estimatesBeyond"]["points"]
        return found

    assert figures("day") == figures("quarter")
