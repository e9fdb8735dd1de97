import pytest

from benchmarks.estimator import errors
from tests.support.contracts import EAN, add_connection
from tests.support.metering import findings, stored


@pytest.mark.system
@pytest.mark.parametrize(
    ("name", "year", "commodity", "directions"),
    [
        ("slimmemeterportal_elec_2023.xlsx", 2023, "electricity", ["import"]),
        ("dsmrreader_hourly_2024.csv", 2024, "electricity", ["import", "export"]),
        ("dsmrreader_hourly_2024.csv", 2024, "gas", ["import"]),
    ],
)
def test_a_real_year_needs_no_staff_and_is_estimated_better_than_by_a_flat_average(
    api, reference, name, year, commodity, directions
):
    add_connection(api, commodity=commodity)
    file = (reference / "data" / "meters" / name).read_bytes()

    api.post(f"/imports?ean={EAN}", file, content_type="application/octet-stream", expect=200)

    assert len(findings(api)) <= 1
    for direction in directions:
        assert not stored(f"{year}-01-01", f"{year + 1}-01-01", direction=direction).held.any()
        wrong = errors(EAN, year, direction, gap_days=7)
        assert all(a < b for a, b in zip(wrong["estimator"], wrong["flat average"], strict=True))
