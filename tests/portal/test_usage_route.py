from decimal import Decimal

import pytest

from tests.support.bus import drain
from tests.support.contracts import EAN, add_household, ean_of
from tests.support.metering import reading, upload, upload_flat


def usage(api, start="2026-10-06", end="2026-10-07", resolution="day", ean=EAN):
    asked = {"from": start, "to": end, "resolution": resolution}
    return api.get(f"/connections/{ean}/usage", asked, expect=200).json()


def test_a_cloud_event_for_a_quarter_past_two_makes_usage_up_to_half_past(api):
    data = reading("2026-10-06T02:15:00+02:00", 0.42, ean="871687400000000017")
    event = {
        "specversion": "1.0",
        "type": "com.example.kestrel.reading.received",
        "source": "/meters",
        "id": "1",
        "data": data,
    }

    def send():
        api.post("/readings", event, content_type="application/cloudevents+json", expect=200)
        return drain("portal.summaries"), usage(api, ean=data["ean"])

    handled, first = send()

    assert (handled, first["usageUpTo"]) == (1, "2026-10-06T02:30:00+02:00")
    assert first["totals"] == {"import": "0.420", "export": "0.000"}
    assert first["missingIntervals"] == 9
    assert send() == (0, first)


@pytest.mark.parametrize("resolution", ["quarter", "hour", "day", "month", "year"])
def test_figures_stay_put_without_a_worker_and_then_catch_up(api, resolution):
    upload(api, "2026-10-06", [0.1, 0.2])
    drain()
    before = usage(api, resolution=resolution)

    upload(api, "2026-10-06T00:30:00+02:00", [0.3])
    assert usage(api, resolution=resolution) == before

    drain()
    after = usage(api, resolution=resolution)
    assert (after["usageUpTo"], after["totals"]["import"]) == ("2026-10-06T00:45:00+02:00", "0.600")


def test_an_hour_shows_as_incomplete_until_its_last_quarter_is_in(api):
    def first_hour():
        drain()
        point = usage(api, resolution="hour")["points"][0]
        return point["import"], point["complete"]

    upload(api, "2026-10-06", 0.1)
    assert first_hour() == ("0.100", False)
    upload(api, "2026-10-06T00:15:00+02:00", [0.1, 0.1, 0.1])
    assert first_hour() == ("0.400", True)


def test_a_gap_is_null_and_a_zero_is_zero(api):
    upload(api, "2026-10-06", [0.1, None, 0])
    drain()

    found = usage(api, resolution="quarter")

    assert [point["import"] for point in found["points"]] == ["0.100", None, "0.000"]
    assert found["missingIntervals"] == 1


@pytest.mark.parametrize("resolution", ["quarter", "hour", "day", "month", "year"])
def test_estimates_count_before_the_last_measurement_and_are_shown_apart_after_it(api, resolution):
    upload_flat(api, "2026-10-03", "2026-10-06", 0.01, quality="estimated")
    upload(api, "2026-10-03", 1)
    upload(api, "2026-10-04T00:15:00+02:00", 2)
    upload(api, "2026-10-04T00:15:00+02:00", 0.5, direction="export")
    drain()

    found = usage(api, "2026-10-03", resolution=resolution)

    assert found["usageUpTo"] == "2026-10-04T00:30:00+02:00"
    assert found["totals"] == {"import": "3.960", "export": "0.500"}
    assert sum(Decimal(point["import"]) for point in found["points"]) == Decimal("3.960")
    assert (found["estimatedIntervals"], found["missingIntervals"]) == (96, 0)
    assert found["estimatesBeyond"]["totals"]["import"] == "1.900"
    assert found["estimatesBeyond"]["intervals"] == 190


@pytest.mark.parametrize(("day", "end", "hours"), [("03-29", "03-30", 23), ("10-25", "10-26", 25)])
def test_the_days_on_which_the_clock_changes_have_their_own_length(api, clock, day, end, hours):
    clock.set("2026-11-01T12:00:00+01:00")
    span = (f"2026-{day}", f"2026-{end}")
    upload_flat(api, *span, 0.25)
    drain()

    starts = [point["start"] for point in usage(api, *span, "hour")["points"]]
    whole = usage(api, *span)

    assert len(set(starts)) == hours
    assert whole["usageUpTo"].startswith(f"2026-{end}T00:00:00")
    assert (whole["points"][0]["import"], whole["points"][0]["complete"]) == (f"{hours}.000", True)


def test_a_correction_replaces_the_figure(api):
    upload(api, "2026-10-06", 0.4)
    drain()
    upload(api, "2026-10-06", 0.3)
    drain()

    assert usage(api)["totals"]["import"] == "0.300"


def test_without_dates_it_gives_the_days_that_have_readings(api):
    upload_flat(api, "2026-09-29", "2026-10-02", 0.1, unit="m3")
    drain()

    found = api.get(f"/connections/{EAN}/usage", {"resolution": "month"}).json()

    assert (found["from"], found["to"], found["unit"]) == ("2026-09-29", "2026-10-02", "m3")
    assert [point["import"] for point in found["points"]] == ["19.200", "9.600"]


def test_a_connection_without_readings_has_no_usage_up_to(api):
    add_household(api)

    assert (usage(api)["usageUpTo"], usage(api)["points"]) == (None, [])
    api.get(f"/connections/{ean_of(2)}/usage", expect=404)


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"from": "2026-02-01", "to": "2026-01-01"}, "must end after"),
        ({"from": "yesterday"}, "from"),
        ({"to": "9999-12-31"}, "to"),
        ({"resolution": "minute"}, "resolution"),
        ({"from": "2000-01-01", "to": "2100-01-01", "resolution": "quarter"}, "at most 800 days"),
    ],
)
def test_a_question_that_makes_no_sense_is_refused_with_the_cause(api, asked, cause):
    add_household(api)

    assert cause in api.get(f"/connections/{EAN}/usage", asked, expect=422).json()["detail"]
