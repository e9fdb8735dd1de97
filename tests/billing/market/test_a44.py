from decimal import Decimal

import pytest

from tests.support.market import a44, acknowledgement, listed_prices, series, upload_prices

HOUR = ("2026-05-23T22:00Z", "2026-05-23T23:00Z")
DAY = ("2026-05-24", "2026-05-25")
SEQUENCE = "classificationSequence_AttributeInstanceComponent.position"


def tag(name, text):
    return f"<{name}>{text}</{name}>"


def test_a_point_that_is_left_out_repeats_the_one_before(api):
    outcome = upload_prices(api, a44(series(*HOUR, {1: 50, 3: 60})))

    assert listed_prices(api, *DAY) == ["50.00", "50.00", "60.00", "60.00"]
    assert outcome["warnings"] == ["2026-05-24 still lacks 92 quarter hours."]


@pytest.mark.parametrize("curve", ["A01", ""])
def test_a_day_of_fixed_blocks_that_is_cut_off_lacks_the_rest(api, curve):
    day = (HOUR[0], "2026-05-24T22:00Z")

    outcome = upload_prices(api, a44(series(*day, dict.fromkeys(range(2, 41), 50), curve=curve)))

    assert listed_prices(api, *DAY) == ["50.00"] * 39
    assert outcome["warnings"] == ["2026-05-24 still lacks 57 quarter hours."]


def test_only_the_coupled_day_ahead_auction_counts(api):
    document = a44(
        series(*HOUR, {1: 7}, extra=tag(SEQUENCE, 2)),
        series(*HOUR, {1: 8}, extra=tag("contract_MarketAgreement.type", "A07")),
        series(*HOUR, {1: "-4.5"}, resolution="PT60M", extra=tag(SEQUENCE, 1)),
    )

    upload_prices(api, document)

    assert listed_prices(api, *DAY) == ["-4.50"] * 4


@pytest.mark.parametrize(("year", "price"), [(2024, "60.00"), (2026, "15.00")])
def test_of_two_resolutions_the_one_that_was_traded_counts(api, year, price):
    hour = [instant.replace("2026", str(year)) for instant in HOUR]

    upload_prices(api, a44(series(*hour, {1: 15}), series(*hour, {1: 60}, resolution="PT60M")))

    assert listed_prices(api, f"{year}-05-24", f"{year}-05-25") == [price] * 4


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (a44(series(*HOUR, {1: 50}, zone="10YBE----------2")), "prices of BE"),
        (a44(series(*HOUR, {1: 50}, extra=tag("currency_Unit.name", "PLN"))), "in PLN"),
        (a44(series(*HOUR, {2: 50})), "no price for its first position"),
        (a44(series(*HOUR, {1: 50, 5: 60})), "position 5"),
        (a44(series(*HOUR, {1: "NaN"})), "not a price"),
        (a44(series(*HOUR, {1: "1e999999"})), "not a price"),
        (a44(series(*HOUR, {1: "free"})), "'free'"),
        (a44(series(*HOUR, {1: 50}), series(*HOUR, {1: 51})), "two prices"),
        (a44(series(HOUR[0], "2099-01-01T00:00Z", {1: 50})), "more than 10 years"),
        (a44(series("2026-05-24", HOUR[1], {1: 50})), "start, '2026-05-24'"),
        (a44(), "no prices"),
        (acknowledgement("The range is too long"), "The range is too long"),
    ],
    ids=range(12),
)
def test_a_faulty_document_is_refused_whole(api, document, cause):
    assert cause in upload_prices(api, document, expect=422)["detail"]
    assert listed_prices(api, *DAY) == []


@pytest.mark.parametrize(
    ("file", "zone", "days", "quarters", "total"),
    [
        ("NL_2025-10-26_dst_autumn", "NL", ("2025-10-26", "2025-10-27"), 100, "1607.89"),
        ("NL_2026-05-24_negative", "NL", DAY, 96, "6374.24"),
        ("DE_60M_15M_overlap", "DE-LU", ("2024-10-06", "2024-10-08"), 192, 4 * Decimal("3326.83")),
        ("BE_60M_15M_mix", "BE", ("2024-10-06", "2024-10-09"), 288, None),
    ],
)
def test_real_documents_give_their_known_prices(
    api, reference, settings, file, zone, days, quarters, total
):
    settings.KESTREL_PRICE_ZONE = zone

    outcome = upload_prices(api, (reference / f"data/prices/{file}.xml").read_bytes())

    prices = listed_prices(api, *days)
    assert (outcome["accepted"], len(prices), outcome["warnings"]) == (quarters, quarters, [])
    assert total is None or sum(map(Decimal, prices)) == Decimal(total)


@pytest.mark.parametrize(
    ("file", "cause"),
    [("BE_60M_15M_mix", "of BE"), ("acknowledgement_invalid_request", "No matching data found")],
)
def test_real_documents_without_our_prices_say_why(api, reference, file, cause):
    document = (reference / f"data/prices/{file}.xml").read_bytes()

    assert cause in upload_prices(api, document, expect=422)["detail"]
