from datetime import datetime, timedelta
from itertools import count, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.metering.events import ReadingReceived
from apps.metering.queries import Quality
from tests.support.bus import published
from tests.support.contracts import EAN, ean_of
from tests.support.metering import reading, registers, stored, upload

DAY = "2026-10-05"
EARLY, LATE = "2026-10-05T10:00:00Z", "2026-10-05T11:00:00Z"
COUNTS = ("accepted", "duplicates", "corrected", "ignored")
numbers = count(1)


@pytest.mark.parametrize(
    ("second", "counted", "kept"),
    [
        ({"kwh": 0.4}, "duplicates", 400),
        ({"kwh": 0.4, "recordedAt": LATE}, "duplicates", 400),
        ({"kwh": 0.3, "recordedAt": LATE}, "corrected", 300),
        ({"kwh": 0.5}, "corrected", 500),
        ({"kwh": 0.3}, "ignored", 400),
        ({"kwh": 0.9, "recordedAt": "2026-10-05T09:59:59.999999Z"}, "ignored", 400),
        ({"kwh": 0.9, "recordedAt": LATE, "quality": "estimated"}, "ignored", 400),
    ],
)
@pytest.mark.parametrize("together", [False, True])
def test_an_interval_keeps_the_greatest_of_rank_time_and_value(
    api, second, counted, kept, together
):
    first = reading(DAY, 0.4, recordedAt=EARLY)
    bodies = [[first, first | second]] if together else [first, first | second]

    answers = [api.post("/readings", body, expect=200).json() for body in bodies]

    totals = {name: sum(answer[name] for answer in answers) for name in COUNTS}
    assert totals == dict.fromkeys(COUNTS, 0) | {"accepted": 1, counted: 1}
    assert stored(DAY).values[0] == kept


def test_finer_data_wins_however_late_the_coarser_came(api):
    upload(api, DAY, 0.7, recordedAt=EARLY)
    upload(api, DAY, 2, resolution="PT1H", recordedAt=EARLY)
    answer = upload(api, DAY, 8, resolution="PT2H", recordedAt=LATE)

    assert (answer["ignored"], answer["accepted"]) == (4, 4)
    assert stored(DAY).values[:8].tolist() == [700, 500, 500, 500, 1000, 1000, 1000, 1000]


def test_a_measurement_of_the_same_value_corrects_an_estimate(api):
    upload(api, DAY, 0.4, quality="estimated", recordedAt=LATE)

    assert upload(api, DAY, 0.4, recordedAt=EARLY)["corrected"] == 1
    assert stored(DAY).qualities[0] == Quality.MEASURED


def test_each_change_is_published_with_a_new_version_and_a_duplicate_is_not(api):
    upload(api, f"{DAY}T23:30:00+02:00", [0.1, None, 0.3])
    upload(api, f"{DAY}T23:30:00+02:00", [0.1, None, 0.3])
    upload(api, f"{DAY}T23:15:00+02:00", [0.5, None, 0.2], quality="estimated")

    events = published(ReadingReceived)
    assert [(str(e.day), e.version, e.values, e.qualities) for e in events] == [
        (DAY, 1, [100], "m"),
        ("2026-10-06", 1, [300], "m"),
        (DAY, 2, [500, 100, 200], "eme"),
    ]
    assert events[2].measured_until == datetime.fromisoformat(f"{DAY}T23:45:00+02:00")


def test_a_replaced_value_stays_in_the_history(api):
    upload(api, DAY, [0.4, 0.1], recordedAt=EARLY)
    upload(api, DAY, 0.3, recordedAt=LATE)

    items = api.get(f"/connections/{EAN}/readings", {"day": DAY}, expect=200).json()["items"]

    assert [(i["value"], i["recordedAt"][11:16], i["replacedAt"] is None) for i in items] == [
        ("0.300", "13:00", True),
        ("0.400", "12:00", False),
        ("0.100", "12:00", True),
    ]


def at(quarter):
    """From the evening before the clock goes back."""
    return (
        datetime.fromisoformat("2025-10-25T20:00:00Z") + timedelta(minutes=15 * quarter)
    ).isoformat()


recorded = st.sampled_from([EARLY, LATE])
intervals = st.builds(
    lambda quarter, amounts, **fields: ("/readings", reading(at(quarter), amounts, **fields)),
    st.integers(0, 24),
    st.lists(st.sampled_from([None, 0, 0.1, 0.333]), min_size=1, max_size=6),
    resolution=st.sampled_from(["PT15M", "PT15M", "PT30M", "PT1H", "P1D"]),
    quality=st.sampled_from(["measured", "measured", "estimated"]),
    recordedAt=recorded,
)
counters = st.builds(
    lambda third, extra, **fields: (
        "/register-readings",
        registers(at(third / 3), importNormal=third + extra, importOffPeak=third / 4, **fields),
    ),
    st.integers(1, 80) | st.integers(1, 800),
    st.sampled_from([0, 0.5]),
    recordedAt=recorded,
)


@settings(max_examples=30)
@given(st.lists(intervals | counters, min_size=3, max_size=10), st.randoms(use_true_random=False))
def test_any_order_split_and_repetition_ends_in_the_same_series(api, uploads, random):
    def series_after(batches):
        ean = ean_of(next(numbers))
        for batch in batches:
            for path in sorted({path for path, _ in batch}):
                api.post(
                    path, [body | {"ean": ean} for to, body in batch if to == path], expect=200
                )
        series = stored("2025-10-25", "2025-11-02", ean=ean)
        return series.values.tolist(), series.qualities.tolist()

    mixed = uploads + random.choices(uploads, k=3)
    random.shuffle(mixed)
    cuts = [0, *sorted(random.choices(range(len(mixed)), k=5)), len(mixed)]

    assert series_after(mixed[a:b] for a, b in pairwise(cuts)) == series_after([uploads])


@settings(max_examples=25)
@given(
    st.lists(st.integers(0, 10**7), min_size=1, max_size=3),
    st.sampled_from(["PT30M", "PT1H", "PT6H", "P1D", "P2D"]),
    st.sampled_from(["import", "export"]),
)
def test_spreading_keeps_the_total(api, totals, resolution, direction):
    ean = ean_of(next(numbers))

    upload(
        api,
        "2026-03-28",
        [each / 1000 for each in totals],
        resolution=resolution,
        direction=direction,
        ean=ean,
    )

    assert stored("2026-03-28", "2026-04-04", ean=ean, direction=direction).values.sum() == sum(
        totals
    )


@pytest.mark.parametrize(
    ("path", "body"), [("/readings", reading(DAY, 0.4)), ("/register-readings", registers(DAY, 5))]
)
def test_recorded_at_may_be_minutes_ahead_and_no_more(api, path, body):
    times = ["2026-10-06T12:10:00+02:00", "2099-01-01T00:00:00Z"]

    answer = api.post(path, [body | {"recordedAt": each} for each in times], expect=207).json()

    assert [(each["index"], each["code"]) for each in answer["rejected"]] == [(1, "in_the_future")]


def test_a_stored_recorded_at_in_the_far_future_outranks_no_correction(api, clock):
    other = ean_of(2)
    clock.set("2099-01-01T00:00:00Z")  # The one way left to store such a time.
    upload(api, DAY, 0.9)
    api.post("/register-readings", registers(DAY, 9, ean=other), expect=200)
    clock.set("2026-10-06T12:00:00+02:00")

    assert upload(api, DAY, 0.4)["corrected"] == 1
    assert api.post("/register-readings", registers(DAY, 4, ean=other)).json()["corrected"] == 1
    assert upload(api, DAY, 0.5, recordedAt=EARLY)["ignored"] == 1
