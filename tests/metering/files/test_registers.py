from tests.support.contracts import EAN, ean_of
from tests.support.files import lines, post_file
from tests.support.metering import stored

HOMEWIZARD = "time,Import T1 kWh,Import T2 kWh"


def test_register_readings_in_any_order_become_usage(api):
    content = lines(
        "ean;meter;read_at;import;m3",
        f"{EAN};M-1;3-10-2026;1.017,5;",
        f"{ean_of(2)};G-1;1-10-2026;;80",
        f"{EAN};M-1;1-10-2026;1.000;",
        f"{ean_of(2)};G-1;2-10-2026;;82,25",
    )

    assert post_file(api, "/imports", content)["accepted"] == 4
    assert stored("2026-10-01", "2026-10-03").values.sum() == 17_500
    assert stored("2026-10-01", ean=ean_of(2)).values.sum() == 2_250
    assert post_file(api, "/imports", content)["duplicates"] == 4


def test_in_the_repeated_hour_the_lower_reading_is_the_earlier(api):
    rows = ["03:00,10.7,5", "02:00,10.3,5", "01:00,10,5", "02:00,10.1,5"]

    post_file(api, f"/imports?ean={EAN}", lines(HOMEWIZARD, *(f"2025-10-26 {r}" for r in rows)))

    assert list(stored("2025-10-26").values[4:16].reshape(3, 4).sum(axis=1)) == [100, 200, 400]


def test_a_row_that_lost_one_register_is_not_read_as_a_fall(api):
    content = lines(HOMEWIZARD, "2026-10-01 00:00,10,5", "2026-10-01 00:15,10.1")

    [rejection] = post_file(api, f"/imports?ean={EAN}", content, expect=207)["rejected"]

    assert rejection["detail"].startswith("Row 3: it has one of the two import registers")
