"""Real exports give the totals that were worked out apart from Kestrel."""

import numpy as np
import pytest
from django.core.management import call_command

from apps.metering.queries import Quality, off_peak_mask
from tests.support.contracts import EAN, add_connection
from tests.support.files import post_file
from tests.support.metering import days, stored


@pytest.fixture
def send(api, reference):
    def send(name, ean=EAN):
        content = (reference / "data/meters" / name).read_bytes()
        return post_file(api, f"/imports?ean={ean}", content)

    return send


def totals(start, end=None, ean=EAN):
    """Import and export, in Wh or litres."""
    return [
        int(stored(start, end, ean=ean, direction=direction).values.sum())
        for direction in ("import", "export")
    ]


@pytest.mark.system
def test_a_year_from_slimmemeterportal_shows_in_the_portal_after_one_command(api, reference):
    add_connection(api)

    call_command("import", reference / "data/meters/slimmemeterportal_elec_2023.xlsx", ean=EAN)

    year = {"from": "2023-01-01", "to": "2024-01-01", "resolution": "year"}
    usage = api.get(f"/connections/{EAN}/usage", year).json()
    assert usage["totals"] == {"import": "8783.650", "export": "0.000"}
    assert usage["usageUpTo"] == "2024-01-01T00:00:00+01:00"
    assert not stored("2023-01-01", "2024-01-01").missing.any()
    assert (totals("2023-03-26")[0], totals("2023-10-29")[0]) == (13_420, 11_180)


def test_dsmr_reader_gives_electricity_and_leaves_its_missing_hours_missing(api, send):
    add_connection(api)

    send("dsmrreader_hourly_2024.csv")

    assert totals("2024-01-01", "2025-01-01") == [3_743_131, 2_128_383]
    assert stored("2024-01-01", "2025-01-01").missing.sum() == 30 * 4


def test_dsmr_reader_gives_gas_to_a_gas_connection(api, send):
    add_connection(api, commodity="gas")

    send("dsmrreader_hourly_2024.csv")

    assert totals("2024-01-01", "2025-01-01") == [621_827, 0]


def test_fluvius_interleaves_the_repeated_hour(send):
    ean = "123456879123456789"

    send("fluvius_en_elec_2023.csv", ean="")

    assert totals("2023-10-22", "2024-01-01", ean) == [1_462_321, 124_930]
    assert totals("2023-10-29", ean=ean) == [24_700, 2_805]
    assert list(stored("2023-10-29", ean=ean).values[8:16:4]) == [276, 261]
    assert not stored("2023-10-22", "2024-01-01", ean=ean).missing.any()


def test_fluvius_gas_counts_cubic_metres_once_and_keeps_its_estimates(send):
    outcome = send("fluvius_nl_gas_2022.csv")

    gas = stored("2022-01-10", "2022-01-13")
    assert (outcome["accepted"], gas.values.sum()) == (58 * 4, 16_045)
    assert gas.estimated.sum() == 10 * 4


def test_homewizard_registers_become_quarters(send):
    send("homewizard_elec_15min_2022-09.csv")

    assert totals("2022-09-01", "2022-10-01") == [1_356_427, 861_118]
    assert (stored("2022-09-01", "2022-10-01").qualities == Quality.MEASURED).sum() == 2_879


def test_greenchoice_daily_registers_keep_their_rates(send):
    send("greenchoice_daily_registers_2023.csv")

    period = ("2023-04-21", "2023-08-02")
    low = off_peak_mask(days(*period))
    assert [
        int(np.sum(stored(*period, direction=direction).values[hours]))
        for direction in ("import", "export")
        for hours in (~low, low)
    ] == [576_000, 640_000, 1_608_000, 722_000]
