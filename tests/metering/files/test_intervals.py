import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.metering.queries import Quality
from tests.support.contracts import EAN, add_connection, ean_of
from tests.support.files import lines, post_file, workbook
from tests.support.metering import stored, upload

HEADER = "ean,interval_start,kwh"
DAY = "2026-10-01"


def send(api, *rows, header=HEADER, path="/imports", expect=200):
    return post_file(api, path, lines(header, *rows), expect=expect)


def codes(notices):
    return [notice["code"] for notice in notices]


def test_the_own_layout_takes_directions_qualities_and_gas(api):
    outcome = send(
        api,
        f"{EAN},{DAY}T00:00+02:00,0.4,,,",
        f"{EAN},{DAY}T00:00+02:00,0.1,,Export,",
        f"{EAN},{DAY}T00:15+02:00,0.2,,import,estimated",
        f"{ean_of(2)},{DAY}T00:00+02:00,,0.05,,",
        header=f"{HEADER},m3,direction,quality",
    )

    assert outcome["accepted"] == 4
    assert list(stored(DAY).values[:2]) == [400, 200]
    assert list(stored(DAY).qualities[:2]) == [Quality.MEASURED, Quality.ESTIMATED]
    assert stored(DAY, direction="export").values[0] == 100
    assert stored(DAY, ean=ean_of(2)).values[0] == 50


@pytest.mark.parametrize(
    ("row", "code", "cause"),
    [
        (f"8.71687E+17,{DAY} 00:15,0.2", "damaged_code", "ean: a spreadsheet has rounded"),
        (f"{EAN},01/10/2026 00:15,0.2", "ambiguous", "day or with the month"),
        (f"{EAN},{DAY} 00:15,0,2", "bad_row", "decimal comma"),
        (f"{EAN},{DAY} 00:15,-0.2", "bad_value", "negative"),
        (f"{EAN},{DAY} 00:15,much", "bad_row", "kwh: 'much' is not a number"),
        (f"{EAN},{DAY} 00:20,0.2", "off_grid", "quarter"),
        (f"{EAN},2026-10-07 00:00,0.2", "in_the_future", "future"),
        (f"{EAN},2062-10-01 00:00,0.2", "in_the_future", "future"),
        (f"{EAN},2026-03-29 02:15,0.2", "skipped_hour", "does not exist"),
        (f"{EAN},2025-10-26 02:15,0.2", "repeated_hour", "occurred twice"),
    ],
)
def test_a_bad_row_is_named_and_blocks_no_other(api, row, code, cause):
    outcome = send(api, f"{EAN},{DAY} 00:00,0.1", row, expect=207)

    [rejection] = outcome["rejected"]
    assert (outcome["accepted"], rejection["index"], rejection["code"]) == (1, 3, code)
    assert rejection["detail"].startswith("Row 3: ")
    assert cause in rejection["detail"]


def test_a_day_that_is_not_over_is_rejected_and_the_days_before_are_kept(api):
    days = [f"{EAN},2026-10-0{day},9.6,P1D" for day in (4, 5, 6)]

    outcome = send(api, *days, header=f"{HEADER},resolution", expect=207)

    assert outcome["accepted"] == 2 * 96
    assert [(each["index"], each["code"]) for each in outcome["rejected"]] == [(4, "in_the_future")]


def test_an_empty_value_is_a_gap_and_not_a_zero(api):
    rows = [f"{EAN},{DAY} 00:00,0.1", f"{EAN},{DAY} 00:15,", f"{EAN},{DAY} 00:30,0"]

    outcome = send(api, *rows)

    assert list(stored(DAY).missing[:3]) == [False, True, False]
    assert "empty_rows" in codes(outcome["warnings"])


def test_rows_that_agree_count_once_and_rows_that_disagree_not_at_all(api):
    rows = [f"{EAN},{DAY} 00:00,0.1"] * 2 + [f"{EAN},{DAY} 00:15,0.2", f"{EAN},{DAY} 00:15,0.3"]

    outcome = send(api, *rows, expect=207)

    assert (outcome["accepted"], outcome["duplicates"]) == (1, 1)
    assert codes(outcome["rejected"]) == ["conflicting_rows"] * 2


def test_a_misspelt_column_is_pointed_out(api):
    outcome = send(api, f"{EAN},{DAY} 00:00,0.1,export", header=f"{HEADER},drection")

    assert "These columns were not read: 'drection'." in str(outcome["warnings"])


@pytest.mark.parametrize(
    ("times", "quarters"),
    [
        ([f"{DAY} {hour}:00" for hour in (0, 1, 2, 4)], 16),
        (["2026-03-28", "2026-03-29", "2026-03-30", "2026-03-31"], 96 * 3 + 92),
        ([f"{DAY} 0:{minute:02}" for minute in range(0, 30, 5)], 2),
        ([f"{DAY} 0:00", f"{DAY} 1:00"], 2),
    ],
)
def test_the_spacing_of_the_rows_gives_their_length_and_the_answer_says_so(api, times, quarters):
    outcome = send(api, *(f"{EAN},{time},0.4" for time in times))

    assert outcome["accepted"] == quarters
    assert stored("2026-03-28", "2026-10-02").values.sum() == 400 * len(times)
    assert "resolution_assumed" in codes(outcome["warnings"])


def test_a_date_without_a_time_is_a_day_even_when_a_meter_has_only_that_row(api):
    quarters = [f"{ean_of(2)},{DAY},0.1", f"{ean_of(2)},{DAY} 00:15,0.2"]

    outcome = send(api, f"{EAN},{DAY},9.6", *quarters)

    assert outcome["accepted"] == 96 + 2
    assert stored(DAY).values.sum() == 9600
    assert "resolution_assumed" in codes(outcome["warnings"])


def test_a_resolution_column_overrules_the_spacing(api):
    rows = [f"{EAN},{DAY} {hour}:00,0.4,PT15M" for hour in range(4)]

    assert send(api, *rows, header=f"{HEADER},resolution")["accepted"] == 4


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("day", "hours"), [("2026-03-29", [0, 1, 3, 4]), ("2025-10-26", [0, 1, 2, 2, 3])]
)
def test_local_times_cross_both_clock_changes(api, day, hours, order):
    times = [f"{day} {hour}:{minute:02}" for hour in hours for minute in range(0, 60, 15)]
    rows = [f"{EAN};{time};0,{number:03}" for number, time in enumerate(times)]

    send(api, *rows[::order], header="EAN;Interval start;kWh")

    assert list(stored(day).values[: len(times)]) == list(range(len(times)))


def test_a_repeated_hour_in_no_order_keeps_its_total_and_is_pointed_out(api):
    times = ["02:00", "03:00", "01:45", "02:00", "03:15"]

    outcome = send(api, *(f"{EAN},2025-10-26 {time},0.{n}" for n, time in enumerate(times, 1)))

    assert stored("2025-10-26").values.sum() == 1500
    assert "repeated_hour" in codes(outcome["warnings"])


@settings(max_examples=10)
@given(order=st.permutations(range(24)), number=st.integers(10, 10**6))
def test_any_row_order_and_any_dealing_over_parts_gives_the_same(api, monkeypatch, order, number):
    monkeypatch.setattr("apps.metering.files.spool.ROWS_PER_PART", 5)
    monkeypatch.setattr("apps.metering.files.spool.BUFFERED", 7)
    monkeypatch.setattr("apps.metering.files.batches.QUARTERS_PER_BATCH", 10)
    eans = [ean_of(3 * number + n) for n in range(3)]
    rows = [f"{eans[n // 8]},{DAY} {n % 8 // 4}:{n % 4 * 15:02},0.{n:03}" for n in order]

    send(api, *rows)

    assert [v for ean in eans for v in stored(DAY, ean=ean).values[:8]] == list(range(24))


def test_a_file_seen_before_changes_nothing_even_after_a_correction(api):
    rows = [f"{EAN},{DAY} 00:00,0.9", f"{EAN},{DAY} 00:15,0.9"]
    send(api, *rows)
    upload(api, DAY, 0.2)
    before = stored(DAY).versions

    again = send(api, *rows, path=f"/imports?ean={EAN}")

    assert (again["duplicates"], again["corrected"], again["ignored"]) == (2, 0, 0)
    assert (list(stored(DAY).values[:2]), stored(DAY).versions) == ([200, 900], before)


def test_a_file_seen_before_still_brings_the_rows_that_were_rejected_then(api, clock):
    rows = [f"{EAN},2026-10-06 11:45,0.1", f"{EAN},2026-10-06 12:15,0.2"]
    send(api, *rows, expect=207)
    clock.set("2026-10-06T13:00+02:00")

    again = send(api, *rows)

    assert (again["accepted"], again["duplicates"]) == (1, 1)


def test_a_given_ean_replaces_the_files_own_but_never_merges_two(api):
    path = f"/imports?ean={EAN}"

    assert send(api, f"8.71687E+17,{DAY} 00:00,0.1", path=path)["accepted"] == 1
    rows = [f"{ean_of(n)},{DAY} 00:{n * 15},0.1" for n in (2, 3)]
    assert send(api, *rows, path=path, expect=422)["code"] == "several_eans"


def test_a_workbook_that_stamps_the_end_and_fills_one_rate(api):
    rows = [
        ["datum_tijd", "levering_normaal", "levering_laag"],
        ["01-10-2026 07:00:00 +0200", None, "0,11"],
        ["01-10-2026 07:15:00 +0200", 0.25, None],
    ]

    post_file(api, f"/imports?ean={EAN}", workbook(Data=rows))

    assert list(stored(DAY).values[26:30]) == [0, 110, 250, 0]


@pytest.mark.parametrize(("commodity", "total"), [("electricity", 600), ("gas", 40)])
def test_a_file_with_both_commodities_gives_that_of_the_connection(api, commodity, total):
    add_connection(api, commodity=commodity)
    rates = "Electricity 1 (Dutch Users: Low Tariff),Electricity 2 (Dutch Users: Normal Tariff)"
    header = f"Hour Start,{rates},Gas"

    send(api, f"{DAY}T07:00:00+02:00,0.1,0.5,0.04", header=header, path=f"/imports?ean={EAN}")

    assert (stored(DAY).values.sum(), stored(DAY).missing.sum()) == (total, 92)


def test_a_file_with_a_row_per_register_and_unit(api):
    header = (
        "Van datum;Van tijdstip;Tot datum;Tot tijdstip;EAN;Register;Volume;Eenheid;Validatiestatus"
    )
    rows = [
        f'01/10/2026;{hour}:00:00;01/10/2026;{hour + 1}:00:00;="{EAN}";Afname;{rest}'
        for hour, rest in [
            (0, ";m³;Geen verbruik"),
            (1, "4,400;kWh;Geschat"),
            (1, "0,400;m³;Geschat"),
        ]
    ]

    send(api, *rows, header=header)

    assert list(stored(DAY).values[:8]) == [0] * 4 + [100] * 4
    assert (stored(DAY).missing.sum(), stored(DAY).estimated.sum()) == (88, 4)
