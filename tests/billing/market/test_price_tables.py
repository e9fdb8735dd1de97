import io

import pytest
from django.core.management import CommandError, call_command

from apps.billing.market.models import PriceDay
from tests.support.files import as_form_file, lines
from tests.support.market import listed_prices, upload_prices

HEADER = "start,eur_per_mwh"
DAY = ("2026-05-24", "2026-05-25")
ADMIN = "/admin/market/priceday/"


def test_a_price_holds_for_the_files_step_and_a_missing_row_stays_a_gap(api):
    rows = ["24-05-2026 03:00;-0,5", "24-05-2026 00:00;80,25", "24-05-2026 01:00;70"]

    upload_prices(api, lines("Start;EUR/MWh", *rows))

    assert listed_prices(api, *DAY) == ["80.25"] * 4 + ["70.00"] * 4 + ["-0.50"] * 4


def test_a_file_may_change_from_hours_to_quarters(api):
    hours = [f"2025-09-30 {hour}:00,1" for hour in range(24)]

    outcome = upload_prices(api, lines(HEADER, *hours, "2025-10-01 0:00,2", "2025-10-01 0:15,3"))

    assert outcome["accepted"] == 96 + 2


def test_local_times_cover_the_25_hour_day(api):
    hours = [0, 1, 2, *range(2, 24)]

    upload_prices(api, lines(HEADER, *(f"2025-10-26 {h}:00,{n}" for n, h in enumerate(hours))))

    assert listed_prices(api, "2025-10-26", "2025-10-27")[::4] == [f"{n}.00" for n in range(25)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2026-05-24 00:15,", "Row 3: eur_per_mwh: '' is not a number"),
        ("2026-05-24 00:00,2", "Row 3: an earlier row has another price"),
        ("2026-05-24 00:20,2", "not the start of a quarter hour"),
        ("2026-05-24 05:00,2", "5:00:00 apart"),
    ],
)
def test_one_bad_row_refuses_the_file(api, row, cause):
    answer = upload_prices(api, lines(HEADER, "2026-05-24 00:00,1", row), expect=422)

    assert cause in answer["detail"]
    assert listed_prices(api, *DAY) == []


def test_the_command_imports_the_files_that_it_can(api, tmp_path):
    (tmp_path / "may.csv").write_bytes(lines(HEADER, "2026-05-24T00:00+02:00,12.3456"))
    (tmp_path / "bad.csv").write_bytes(lines(HEADER, "2026-05-24T00:00+02:00,n/a"))
    files, said = [tmp_path / "bad.csv", tmp_path / "may.csv"], io.StringIO()

    with pytest.raises(CommandError, match=r"bad\.csv: Row 2"):
        call_command("prices", "import", *files, stdout=said)

    assert "1 new prices" in said.getvalue()
    assert listed_prices(api, *DAY) == ["12.3456"]


def test_staff_replace_a_day_of_zeros_and_still_see_what_it_was(api, staff):
    def day_at(price):
        return lines(HEADER, *(f"2026-05-24 {hour}:00,{price}" for hour in range(24)))

    upload_prices(api, day_at(0))
    assert "All zero: check it" in staff.get(ADMIN, {"state": "zero"}).text

    form = {"file": as_form_file(day_at("41.5"), "again.csv"), "_confirmed": "1"}
    page = staff.post(f"{ADMIN}do/upload/", form, follow=True).text

    assert "96 corrected" in page
    assert "check it" not in page
    day = PriceDay.objects.latest("pk")
    detail = staff.get(f"{ADMIN}{day.pk}/change/").text
    assert detail.count(">41.50<") == detail.count(">0.00<") == 96

    chosen = {"action": "download", "_selected_action": day.pk, "_confirmed": "1"}
    assert upload_prices(api, staff.post(ADMIN, chosen).getvalue())["duplicates"] == 96
