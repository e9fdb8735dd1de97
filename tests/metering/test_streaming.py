"""The short way in, by a channel's tail, against a meter whose every upload is merged."""

from datetime import date, timedelta
from functools import partial
from random import Random

import numpy as np
import pytest
from django.db import connection
from msgspec.structs import replace

from apps.metering import queries
from apps.metering.events import ReadingReceived
from apps.metering.models import Channel
from apps.metering.operations import store_readings
from apps.metering.schemas import MISSING, Direction, Run
from apps.metering.store import buffer, tails
from apps.metering.store.appending import split_additions
from apps.metering.store.channels import channels_of
from apps.portal import queries as portal
from apps.portal.models import DaySummary
from apps.portal.operations import rebuild_summaries
from kestrel.core.periods import Period, midnight
from tests.support.bus import drain, published
from tests.support.contracts import ean_of
from tests.support.database import at_once
from tests.support.metering import stored, upload

STREAMED, MERGED = ean_of(1), ean_of(2)
NOW = midnight(date(2026, 1, 1))
# The clock goes back on 26 October, and the month ends on the 31st.
STARTS = [date(2025, 10, 25), date(2025, 10, 26), date(2025, 10, 31), date(2025, 3, 29)]


@pytest.fixture(autouse=True)
def one_meter_never_appends(monkeypatch, db):
    def split(incoming, channels, *, but):
        return split_additions(incoming, channels, but={*but, *channels_of(MERGED)})

    monkeypatch.setattr(buffer, "split_additions", split)


def uploads(chance, day, count):
    """Mostly the next quarters. Also gaps, repeats, corrections, estimates and hours."""
    ends, sent = dict.fromkeys(Direction, 80), []

    def run():
        direction, slip = chance.choice(list(Direction)), chance.random()
        if slip < 0.08 and sent:
            return chance.choice(sent)
        start = ends[direction] + (chance.randint(-9, 3) if slip < 0.25 else 0)
        width = chance.choice([1] * 10 + [4, 8])
        values = [chance.choice([0, 7, 250, 251]) for _ in range(chance.choice([1, 1, 1, 2, 5]))]
        if chance.random() < 0.1:
            values.insert(1, MISSING)
        ends[direction] = max(ends[direction], start + width * len(values))
        sent.append(
            {
                "starts_at": queries.start_of(queries.slot_of(midnight(day)) + start),
                "values": np.array(values),
                "direction": direction,
                "resolution": queries.QUARTER * width,
                "estimated": chance.random() < 0.07,
                "recorded_at": NOW - timedelta(minutes=chance.randint(0, 3)),
            }
        )
        return sent[-1]

    return [[run() for _ in range(chance.choice([1, 1, 2]))] for _ in range(count)]


def send(ean, runs):
    result = store_readings([Run(ean=ean, **each) for each in runs], now=NOW)
    assert not result.rejected
    return result.model_dump(exclude={"warnings"})


def usage(ean, period, versions=None):
    found = queries.read_usage([ean], period, as_of=versions and {ean: versions})
    both = (found.imports, found.exports)
    return [[a.tolist() for a in (each.values, each.qualities, each.missing)] for each in both]


def all_that_shows(ean, period):
    days = queries.read_days([(ean, day) for day in period])
    return {
        "usage": usage(ean, period),
        "first day": usage(ean, Period.day(period.start)),
        "days": [(each.values.tolist(), each.qualities.tolist()) for each in days],
        "history": [queries.history_of(ean, each, day) for each in Direction for day in period],
        "extents": {direction: each for (_, direction), each in queries.extents([ean]).items()},
        "delay": queries.usual_delay(ean, period.start),
    }


def events_of(ean):
    return [replace(each, ean="") for each in published(ReadingReceived) if each.ean == ean]


def assert_summaries_are_as_if_rebuilt():
    drain("portal.summaries")
    rows = DaySummary.objects.order_by("ean", "day").values
    kept = list(rows())
    assert list(portal.audit()) == []
    rebuild_summaries([STREAMED, MERGED])
    assert kept == list(rows())


@pytest.mark.parametrize("seed", range(4))
def test_no_reader_can_tell_a_tail_from_a_day_whenever_it_is_folded(seed, monkeypatch):
    chance, period = Random(seed), Period(STARTS[seed], STARTS[seed] + timedelta(days=3))
    versions, tails_seen = [], 0
    for runs in uploads(chance, period.start, 30):
        monkeypatch.setattr(tails, "FULL", chance.choice([1, 3, 16, 16, 100]))
        assert send(STREAMED, runs) == send(MERGED, runs)
        assert all_that_shows(STREAMED, period) == all_that_shows(MERGED, period)
        versions.append(queries.read_usage([STREAMED], period).versions[STREAMED])
        earlier = chance.choice(versions)
        assert usage(STREAMED, period, earlier) == usage(MERGED, period, earlier)
        tails_seen += Channel.objects.exclude(tail=b"").exists()
        if chance.random() < 0.4:
            drain("portal.summaries")

    assert tails_seen > 5
    assert events_of(STREAMED) == events_of(MERGED)
    assert_summaries_are_as_if_rebuilt()


@pytest.mark.parametrize("seed", range(2))
def test_racing_uploads_end_as_they_do_in_turn_and_their_events_tell_the_same(seed):
    period = Period(STARTS[seed], STARTS[seed] + timedelta(days=3))
    everything = uploads(Random(seed), period.start, 24)

    def send_all(ean, some):
        for runs in some:
            send(ean, runs)

    shares = [everything[0::2], everything[1::2], everything[0::3]]
    summarising = lambda: [drain("portal.summaries") for _ in range(10)]  # noqa: E731
    at_once(summarising, *(partial(send_all, STREAMED, each) for each in shares))
    send_all(MERGED, everything)

    assert usage(STREAMED, period) == usage(MERGED, period)
    told = np.zeros((2, len(queries.slots_of(period))), int)
    for side, direction in enumerate(Direction):
        events = [each for each in events_of(STREAMED) if each.direction == direction]
        assert set(np.diff([0] + [each.version for each in events])) <= {0, 1}
        for each in events:
            first = queries.slot_of(each.starts_at) - queries.slots_of(period).start
            told[side, first : first + len(each.values)] = each.values
    assert [[each] for each in told.tolist()] == [each[0] for each in usage(STREAMED, period)]
    assert_summaries_are_as_if_rebuilt()


def test_a_streamed_day_is_written_seven_times_and_is_whole_at_its_end(api):
    writes = set()
    for quarter in range(96):
        start = midnight(date(2025, 6, 2)) + queries.QUARTER * quarter
        send(STREAMED, [{"starts_at": start, "values": np.array([quarter])}])
        with connection.cursor() as cursor:
            cursor.execute("SELECT length(marks) FROM metering_day")
            writes.add(cursor.fetchone()[0])

    assert sorted(writes) == [1, 17, 33, 49, 65, 81, 96]
    assert Channel.objects.get().tail == b""
    assert stored("2025-06-02", ean=STREAMED).values.tolist() == list(range(96))


def test_a_tail_is_not_lost_when_its_meter_comes_back_days_later(api):
    for start in ("2025-06-02T00:00:00", "2025-06-02T00:15:00", "2025-06-05T00:00:00"):
        upload(api, f"{start}+02:00", 0.1, ean=STREAMED)

    assert np.flatnonzero(stored("2025-06-02", "2025-06-06", ean=STREAMED).values).tolist() == [
        0,
        1,
        3 * 96,
    ]
