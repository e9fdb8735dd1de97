import pytest

from tests.support.bus import drain
from tests.support.contracts import EAN, add_household
from tests.support.metering import upload, upload_flat
from tests.support.portal import document, downloaded, logged_in, table, text_of


@pytest.fixture
def client(api):
    add_household(api, from_="2024-01-01", product={"pricing": "dual"})
    return logged_in()


def show(client, view, on, **more):
    drain()
    return client.get(f"/usage/{EAN}/", {"view": view, "on": on, **more})


def count(response, *classes):
    wanted = " and ".join(f"contains(concat(' ', @class, ' '), ' {name} ')" for name in classes)
    return len(document(response).xpath(f"//svg//*[{wanted}]"))


def test_the_chart_is_headed_with_the_time_and_from_the_next_day_also_the_date(api, client, clock):
    upload(api, "2026-10-06T02:15:00+02:00", 0.42)
    drain()

    def heading():
        return document(client.get("/usage/")).find(".//h2").text_content().strip()

    assert heading() == "Usage up to 02:30"
    clock.set("2026-10-07T09:00:00+02:00")
    assert heading() == "Usage up to 02:30 on 6 October 2026"


def test_a_working_day_is_split_into_normal_and_off_peak_beside_the_same_date_last_year(
    api, client
):
    upload_flat(api, "2026-10-05", "2026-10-06", 0.1)
    upload(api, "2026-10-05", [0.5, *[0] * 95], direction="export")
    upload_flat(api, "2025-10-05", "2025-10-06", 0.2)

    page = show(client, "week", "2026-10-05")

    assert table(page) == [["Mon 5 Oct", "9.600", "6.400", "3.200", "0.500", "19.200"]]
    assert "50% less now" in text_of(page)


@pytest.mark.parametrize(("day", "end", "bars"), [("03-30", "03-31", 92), ("10-26", "10-27", 100)])
def test_the_days_on_which_the_clock_changes_have_a_bar_for_every_quarter(
    api, client, day, end, bars
):
    upload_flat(api, f"2025-{day}", f"2025-{end}", 0.1)

    page = show(client, "day", f"2025-{day}")

    assert count(page, "bar") == len({row[0] for row in table(page)}) == bars


def test_gaps_show_as_gaps_and_estimates_as_estimates(api, client):
    upload(api, "2026-10-06", [0.1, None, None, 0.1])
    upload(api, "2026-10-06T00:30:00+02:00", [0.2, None, 0.3], quality="estimated")

    page = show(client, "day", "2026-10-06")

    assert (count(page, "band", "gap"), count(page, "bar", "estimated")) == (1, 2)
    assert [(row[0][12:], row[1]) for row in table(page)] == [
        ("", "0.100"),
        ("No readings", "\N{EN DASH}"),
        ("Estimated", "0.200"),
        ("", "0.100"),
        ("0.300 estimated, not counted", "\N{EN DASH}"),
    ]
    assert "Used 0.400 kWh" in text_of(page)


def test_a_quarter_hours_cost_is_not_lost_in_rounding(api, client):
    upload(api, "2026-10-06", [0.01] * 8)

    bars = document(show(client, "day", "2026-10-06", unit="eur")).xpath(
        "//rect[@class='bar cost']"
    )

    assert len(bars) == 8
    assert len({round(float(bar.get("height")[:-1])) for bar in bars}) == 1


def test_the_download_leaves_a_gap_empty(api, client):
    upload(api, "2026-10-05", [0.1, None, 0.25])
    drain()
    asked = {"view": "week", "on": "2026-10-05"}

    assert downloaded(client, asked) == [
        ["Period", "Used (kWh)", "Normal (kWh)", "Off-peak (kWh)", "Notes"],
        ["5 Oct 2026", "0.350", "0.000", "0.350", "Some readings are missing"],
    ]
    _, *quarters = downloaded(client, asked | {"per": "quarter"})
    assert [row[3] for row in quarters] == ["0.100", "", "0.250"]
    assert quarters[1][0] == "5 Oct 2026 00:15\N{EN DASH}00:30"


def test_export_that_stops_is_a_gap_on_the_page_and_on_the_route(api, client):
    upload_flat(api, "2026-09-01", "2026-09-29", 0.1)
    upload_flat(api, "2026-09-03", "2026-09-21", 0.05, direction="export")

    page = show(client, "month", "2026-09-01")

    rows = table(page)
    assert [rows[day][4] for day in (0, 19, 20)] == ["0.000", "4.800", "\N{EN DASH}"]
    assert "Some readings are missing" in rows[20][0]
    assert "Readings of what you fed in are missing for 192 hours" in text_of(page)
    assert "Readings are missing, and count as zero" in text_of(page)
    for resolution in ("quarter", "day", "year"):
        usage = api.get(f"/connections/{EAN}/usage", {"resolution": resolution}).json()
        assert usage["missingIntervals"] == 8 * 96
        assert (usage["points"][-1]["export"] is None) == (resolution != "year")
        assert not usage["points"][-1]["complete"]


def test_29_february_lies_beside_the_28th_at_every_zoom(api, clock):
    clock.set("2028-03-05T12:00:00+01:00")
    add_household(api)
    client = logged_in()
    upload_flat(api, "2027-02-28", "2027-03-01", 0.2)
    upload_flat(api, "2028-02-29", "2028-03-01", 0.1)

    for view in ("week", "month"):
        assert table(show(client, view, "2028-02-29"))[-1][-1] == "19.200"
    assert "A year earlier 19.200 kWh 28 February 2027" in text_of(
        show(client, "day", "2028-02-29")
    )


def test_every_year_of_the_contract_can_be_reached(api, client):
    upload(api, "2024-01-01", 1)
    upload(api, "2026-10-06", 2)

    assert [row[1] for row in table(show(client, "years", ""))] == ["1.000", "\N{EN DASH}", "2.000"]
    assert "Used 1.000 kWh" in text_of(show(client, "month", "2024-01-15"))


@pytest.mark.parametrize("view", ["decade", "week", "years"])
def test_a_mangled_address_still_shows_a_page(client, view):
    for on in ["soon", "2026-02-30", "0001-01-01", "9999-12-31", "\x00"]:
        assert "No readings yet" in text_of(show(client, view, on))


def test_a_real_households_year_shows_long_after_its_contract_ended(api, reference):
    add_household(api, from_="2023-01-01", to="2024-01-01")
    workbook = (reference / "data/meters/slimmemeterportal_elec_2023.xlsx").read_bytes()
    api.post(f"/imports?ean={EAN}", workbook, content_type="application/octet-stream", expect=200)
    drain("portal.summaries")
    client = logged_in()

    for path in ("/", "/usage/?view=year"):
        said = text_of(client.get(path))
        assert "8,783.650 kWh" in said
        assert "Usage up to 00:00 on 1 January 2024" in said
    assert "8.783,650 kWh" in text_of(client.get("/", headers={"Accept-Language": "nl"}))
