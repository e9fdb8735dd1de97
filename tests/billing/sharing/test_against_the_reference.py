import random
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.billing.sharing.division import WHOLE, divide
from kestrel.core.money import cents
from tests.billing.sharing.reference import share_quarter
from tests.support.billing import confirm_taxes, costs, days, quarters_in, send_days, send_prices
from tests.support.contracts import RATES, add_household, ean_of
from tests.support.sharing import quantities

VOLUME = st.one_of(st.integers(0, 4), st.integers(0, 3000), st.integers(2**31 - 3, 2**31 - 1))
QUARTERS = st.lists(VOLUME, min_size=4, max_size=4)


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, WHOLE), QUARTERS, QUARTERS), min_size=1, max_size=7))
def test_each_quarter_is_divided_as_the_reference_does_and_no_wh_is_made_or_lost(members):
    eans = np.array([int(ean_of(number)) for number in range(len(members))])
    weights, imported, exported = (np.array(each, np.int32) for each in zip(*members, strict=True))
    shares = (weights.astype(np.int64) * WHOLE // max(weights.sum(), WHOLE))[:, None]

    taken, given = divide(eans, shares, imported, exported).of(eans, shares, imported, exported)

    for slot in range(4):
        rows = zip(
            shares[:, 0].tolist(),
            imported[:, slot].tolist(),
            exported[:, slot].tolist(),
            strict=True,
        )
        expected = share_quarter(
            {n: (Fraction(s, WHOLE), i, e) for n, (s, i, e) in enumerate(rows)}
        )
        assert [*zip(taken[:, slot], given[:, slot], strict=True)] == [*expected.values()]
    assert (taken.sum(axis=0) == given.sum(axis=0)).all()
    assert (taken <= imported).all()
    assert (given <= exported).all()


# Its pricing, and whether it is too large for netting.
MEMBERS = {1: ("single", True), 2: ("dynamic", True), 3: ("dual", False), 4: ("single", False)}
NETTING_ENDS = date(2027, 1, 1)


@pytest.mark.parametrize("first", ["2026-10-23", "2026-12-30", "2027-03-26"])
def test_bills_agree_with_the_reference_across_clock_changes_and_the_end_of_netting(
    api, clock, first
):
    clock.set("2027-04-10T12:00:00+02:00")
    chance, start = random.Random(first), date.fromisoformat(first)
    period = days(start, start + timedelta(days=4))
    changes_on, count = start + timedelta(days=chance.randint(1, 3)), quarters_in(period)
    prices = {True: Decimal("0.09"), False: Decimal("0.113")}
    confirm_taxes(api)
    send_prices(api, period.start, period.end, 100)
    readings, shares = {}, {}
    for number, (pricing, is_large) in MEMBERS.items():
        rates = [{"from": "2023-01-01", "perDay": "0.2", **RATES[pricing]}]
        rates[0] |= {} if pricing == "dynamic" else {"feedIn": "0.2"}
        connection = {"capacity": "3x125A" if is_large else "3x25A"}
        product = {"pricing": pricing, "prices": rates}
        add_household(api, number, connection=connection, product=product, from_=start)
        for side in ("import", "export"):
            values = [chance.choice([0, 7, chance.randrange(900)]) for _ in range(count)]
            readings[number, side] = values
            kwh = [Decimal(each).scaleb(-3) for each in values]
            send_days(api, period.start, period.end, kwh, ean=ean_of(number), direction=side)
        shares[number] = {x: Decimal(chance.randrange(250_001)).scaleb(-6) for x in (True, False)}
    members = [
        {"ean": ean_of(number), "share": own[is_early], "to" if is_early else "from": changes_on}
        for number, own in shares.items()
        for is_early in (True, False)
    ]
    group = {"name": "Street", "from": start, "price": prices[True], "members": members}
    later = [{"from": changes_on, "price": prices[False]}]
    api.post("/sharing-groups", group | {"prices": later}, expect=201)

    shared = Counter()
    for slot in range(count):
        day = timezone.localdate(period.starts_at + timedelta(minutes=15 * slot))
        part = max(x for x in (start, changes_on, NETTING_ENDS) if start <= x <= day)
        present = {
            n: (
                shares[n][day < changes_on],
                readings[n, "import"][slot],
                readings[n, "export"][slot],
            )
            for n, (_, is_large) in MEMBERS.items()
            if is_large or day >= NETTING_ENDS
        }
        for number, (taken, gave) in share_quarter(present).items():
            shared[number, "shared_in", part] += taken
            shared[number, "shared_out", part] += gave

    balance = 0
    for number, (pricing, is_large) in MEMBERS.items():
        asked = {"from": period.start, "to": period.end}
        bill = api.get(f"/contracts/CT-{number}/preview", asked, expect=200).json()
        expected = {
            (kind, str(part)): (kwh, cents(kwh * prices[part < changes_on]) * sign)
            for (whose, kind, part), wh in shared.items()
            for kwh, sign in [(Decimal(wh) / 1000, 1 if kind == "shared_in" else -1)]
            if whose == number and wh
        }
        assert expected == {
            (x["kind"], x["from"]): (Decimal(x["quantity"]), Decimal(x["amount"]))
            for x in bill["lines"]
            if x["kind"].startswith("shared")
        }
        counted = Counter(quantities(bill))
        balance += counted["shared_in"] - counted["shared_out"]
        if is_large or start >= NETTING_ENDS:
            imported, exported = (
                Decimal(sum(readings[number, x])) / 1000 for x in ("import", "export")
            )
            supplied = sum(kwh for kind, kwh in counted.items() if kind.startswith("supply"))
            assert supplied + counted["shared_in"] == counted["energy_tax"] == imported, pricing
            assert counted["feed_in"] + counted["shared_out"] == exported
        for zoom in ("quarter", "day"):
            shown = costs(api, period.start, period.end, zoom, contract=f"CT-{number}")
            assert sum(Decimal(x["cost"]) for x in shown["points"]) == Decimal(bill["total"])
    assert sum(shared.values()) > 0
    assert balance == 0
