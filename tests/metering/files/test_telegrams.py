from datetime import UTC

import pytest
from fastcrc import crc16

from apps.metering.queries import latest_registers
from tests.support.contracts import EAN, add_connection, ean_of
from tests.support.files import post_file
from tests.support.metering import stored

GAS_EAN = ean_of(2)
BOTH = f"/telegrams?ean={EAN}&gasEan={GAS_EAN}"


def telegram(stamp, first, *more):
    objects = [
        f"0-0:1.0.0({stamp})",
        "0-0:96.1.1(4D2D31)",
        f"1-0:1.8.1({first:010.3f}*kWh)",
        "1-0:1.8.2(000000.000*kWh)",
    ]
    body = "\r\n".join(["/XMP5SAMPLE", "", *objects, *more, "!"]).encode()
    return body + f"{crc16.arc(body):04X}\r\n".encode()


def shown(ean=EAN):
    return [f"{each.normal} {each.off_peak} {each.total}" for each in latest_registers(ean)]


@pytest.mark.parametrize(("letter", "utc"), [("S", "00:30"), ("W", "01:30")])
def test_the_letter_after_the_time_tells_the_repeated_hour_apart(api, letter, utc):
    post_file(api, f"/telegrams?ean={EAN}", telegram(f"251026023000{letter}", 10))

    [reading] = latest_registers(EAN)
    assert (f"{reading.read_at.astimezone(UTC):%H:%M}", reading.meter) == (utc, "M-1")


@pytest.mark.parametrize(
    ("more", "registers"),
    [([], "0.000 10.000 10.000"), (["0-0:96.1.4(50217)"], "10.000 0.000 10.000")],
    ids=["Dutch", "Belgian"],
)
def test_register_one_is_off_peak_here_and_normal_in_belgium(api, more, registers):
    post_file(api, f"/telegrams?ean={EAN}", telegram("261001000000S", 10, *more))

    assert shown() == [registers]


def test_a_damaged_telegram_is_rejected_and_the_others_become_usage(api):
    damaged = telegram("261001001500S", 10.1).replace(b"010.100", b"910.100")
    capture = b"\xff.7.0(1*V)\r\n!12AB\r\n" + telegram("261001000000S", 10) + damaged
    capture += telegram("261001003000S", 10.3) + telegram("261001004500S", 10.4)[:60]

    outcome = post_file(api, f"/telegrams?ean={EAN}", capture.replace(b"\r", b" "), expect=207)

    assert [(each["index"], each["code"]) for each in outcome["rejected"]] == [(2, "bad_checksum")]
    assert "partial_telegram" in [each["code"] for each in outcome["warnings"]]
    assert stored("2026-10-01").values.sum() == 300


def test_a_dead_gas_channel_does_not_stop_electricity(api):
    dead = ["0-1:24.1.0(003)", "0-1:24.2.1(700101010000W)(00000000)"]

    outcome = post_file(api, BOTH, telegram("261001000000S", 10, *dead))

    assert (outcome["accepted"], shown(GAS_EAN)) == (1, [])
    assert "no_gas" in [each["code"] for each in outcome["warnings"]]


def test_a_gas_connection_takes_the_gas_and_never_the_water(api):
    add_connection(api, commodity="gas")
    water = ["0-1:24.1.0(007)", "0-1:24.2.1(261001000000S)(00900.000*m3)"]
    gas = ["0-2:24.1.0(003)", "0-2:24.2.1(260930235500S)(00080.500*m3)"]

    post_file(api, f"/imports?ean={EAN}", telegram("261001000000S", 10, *water, *gas))

    assert shown() == ["None None 80.500"]


def test_what_holds_no_telegram_is_refused(api):
    assert post_file(api, BOTH, b"hello", expect=422)["code"] == "bad_telegram"


@pytest.mark.parametrize(
    ("file", "read_at", "imported", "gas"),
    [
        ("v4_2", "2016-11-13T19:57:57", "1435.706 1581.123", "981.443"),
        ("v5", "2017-01-02T18:20:02", "2.399 4.426", "0.107"),
        ("v5_two_mbus", "2020-04-26T20:33:25", "245.467 2130.115", "246.138"),
        ("fluvius_v171", "2020-05-12T11:54:09", "0.034 15.758", "112.384"),
        ("serial_capture_v5_mini", "2019-03-24T14:05:20", "3224.632 3432.827", None),
    ],
)
def test_real_telegrams_give_their_known_registers(api, reference, file, read_at, imported, gas):
    outcome = post_file(api, BOTH, (reference / f"data/p1/{file}.txt").read_bytes())

    reading, exported = latest_registers(EAN)
    assert outcome["accepted"] == 2
    assert reading.read_at.astimezone(UTC).isoformat() == f"{read_at}+00:00"
    assert f"{reading.normal} {reading.off_peak}" == imported
    assert [str(each.total) for each in latest_registers(GAS_EAN)] == ([gas] if gas else [])
    assert file != "v5" or f"{exported.normal} {exported.off_peak}" == "0.000 2.444"
