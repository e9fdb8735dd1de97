"""Small files under the headings of real exports, as CSV and as workbooks."""

import csv
from contextlib import suppress
from datetime import datetime

import pytest

from tests.support.contracts import EAN, add_connection, ean_of
from tests.support.files import INPUTS, lines, post_file, workbook
from tests.support.metering import stored

DAYS = "2026-10-13", "2026-10-16"
GAS_EAN = ean_of(2)
# The EAN to send it with; import and export of electricity, and gas, in Wh and litres.
ANSWERS = {
    "eneco": (EAN, [20_000, 6_000, 0]),
    "liander": ("", [10_000, 2_250, 2_400]),
    "engie": ("", [1_250, 2_000, 0]),
    "nextenergy": ("", [0, 0, 550]),
    "slimmemeterportal-gas": (GAS_EAN, [0, 0, 650]),
    "homewizard-gas": (GAS_EAN, [0, 0, 200]),
    "homewizard-kwh": (EAN, [200, 20, 0]),
}


@pytest.fixture(autouse=True)
def later(clock):
    clock.set("2026-10-20T12:00:00+02:00")


def content_of(name):
    return (INPUTS / f"{name}.csv").read_bytes()


def as_workbook(content, cell=str):
    text = content.decode()
    rows = csv.reader(text.splitlines(), delimiter=";" if ";" in text else ",")
    return workbook(Sheet=[[cell(each) if each.strip() else None for each in row] for row in rows])


def typed(text):
    """As a spreadsheet holds it."""
    for pattern in ["%d-%m-%Y", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S"]:
        with suppress(ValueError):
            return datetime.strptime(text, pattern)  # noqa: DTZ007
    with suppress(ValueError):
        return float(text.replace(",", ".")) if len(text) < 18 else text
    return {"true": True, "false": False}.get(text.lower(), text)


def totals():
    series = [stored(*DAYS), stored(*DAYS, direction="export"), stored(*DAYS, ean=GAS_EAN)]
    return [int(each.values.sum()) for each in series]


@pytest.mark.parametrize(
    "save", [bytes, as_workbook, lambda x: as_workbook(x, typed)], ids=["csv", "text", "typed"]
)
@pytest.mark.parametrize("name", ANSWERS)
def test_each_gives_its_answer(api, name, save):
    ean, answer = ANSWERS[name]

    outcome = post_file(api, f"/imports?ean={ean}", save(content_of(name)))

    assert totals() == answer
    assert {each["code"] for each in outcome["warnings"]} <= {"unregistered_ean", "empty_rows"}


@pytest.mark.parametrize(
    ("name", "hours"), [("nextenergy", [7, 8]), ("slimmemeterportal-gas", [6, 7, 8])]
)
def test_utc_and_stamps_of_the_end_land_on_the_right_local_hours(api, name, hours):
    post_file(api, f"/imports?ean={GAS_EAN}", content_of(name))

    present = ~stored(DAYS[0], ean=GAS_EAN).missing
    assert present.tolist() == [slot // 4 in hours for slot in range(96)]


def test_a_sister_brand_adds_gas_and_ends_in_zeros(api):
    add_connection(api), add_connection(api, ean=GAS_EAN, commodity="gas")
    extras = ["Gas [m3];;", "Meterstand;Verbruik;Geschat?", "70;2;N", "72;3;N", "75;0;N", "0;0;N"]
    rows = [*content_of("eneco").decode().splitlines(), "16-10-2026;0;0;0;0;N;0;0;0;0;N"]
    content = lines(*map(";".join, zip(rows, extras, strict=True)))

    for ean in (EAN, GAS_EAN):
        assert post_file(api, f"/imports?ean={ean}", content)["accepted"] == 3

    assert totals() == [20_000, 6_000, 5_000]
    assert api.get("/findings").json()["items"] == []


def test_engie_has_gas_among_its_types(api):
    gas = lines(f'"2026-10-13T11:00:00+02:00","{GAS_EAN}","0.3","Gas",""')

    post_file(api, "/imports", content_of("engie") + gas)

    assert totals() == [1_250, 2_000, 300]
