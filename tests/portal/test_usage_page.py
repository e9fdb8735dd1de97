import csv
from decimal import Decimal

import pytest

from tests.support.bus import drain
from tests.support.contracts import EAN, add_household
from tests.support.metering import upload, upload_flat
from tests.support.portal import document, logged_in, text_of


@pytest.fixture
def client(api):
    add_household(api, from_="2024-01-01", product={"pricing": "dual"})
    return logged_in()


def show(client, view, on, **more):
    drain()
    return client.get(f"/usage/{EAN}/", {"view": view, "on": on, **more})


def table(response):
    rows = document(response).iterfind(".//tbody/tr")
    return [[" ".join(" ".join(cell.itertext()).split()) for cell in row] for row in rows]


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


def test_a_working_day_is_split_into_normal_and_off_peak_beside_the_same_weekday_last_year(
    api, client
):
    upload_flat(api, "2026-10-05", "2026-10-06", 0.1)
    upload(api, "2026-10-05T12:00:00+02:00", 0.5, direction="export")
    upload_flat(api, "2025-10-06", "2025-10-07", 0.2)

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


def test_the_cost_is_the_previews_and_the_bars_add_up_to_it(api, client):
    upload_flat(api, "2026-09-01", "2026-10-01", 0.1)
    days = {"from": "2026-09-01", "to": "2026-10-01"}
    total = Decimal(api.get("/contracts/CT-1/preview", days, expect=200).json()["total"])

    page = show(client, "month", "2026-09-01", unit="eur")

    cost, fixed = document(page).xpath("//dt[.='Cost']/../dd")
    bars = sum(Decimal(row[4].lstrip("€")) for row in table(page))
    assert cost.text == f"€{total}"
    assert abs(
        bars
        + Decimal(fixed.text_content().split()[-1].replace("€", "").replace("\N{MINUS SIGN}", "-"))
        - total
    ) <= Decimal("0.15")


def test_a_quarter_hours_cost_is_not_lost_in_rounding(api, client):
    upload(api, "2026-10-06", [0.01] * 8)

    bars = document(show(client, "day", "2026-10-06", unit="eur")).xpath(
        "//rect[@class='bar cost']"
    )

    assert len(bars) == 8
    assert len({round(float(bar.get("height")[:-1])) for bar in bars}) == 1


def test_the_download_has_the_same_figures_and_leaves_a_gap_empty(api, client):
    upload(api, "2026-10-05", [0.1, None, 0.25])
    drain()

    def download(**asked):
        answer = client.get(f"/usage/{EAN}/csv/", {"view": "week", "on": "2026-10-05", **asked})
        return list(csv.DictReader(answer.getvalue().decode().splitlines()))

    [day] = download()
    assert (day["start"], day["import"], day["missing_intervals"]) == (
        "2026-10-05T00:00:00+02:00",
        "0.350",
        "1",
    )
    assert [row["import_off_peak"] for row in download(per="quarter")] == ["0.100", "", "0.250"]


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
