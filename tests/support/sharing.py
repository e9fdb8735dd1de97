"""A roof and two neighbours who share it. Their connections are too large for net metering."""

from decimal import Decimal

from tests.support.billing import send_days
from tests.support.contracts import add_household, address, ean_of

LARGE = {"capacity": "3x125A"}
PRICES = [{"from": "2023-01-01", "perDay": "0.20", "rate": "0.25", "feedIn": "0.05"}]
ROOF, BAKERY, HOME = map(ean_of, (1, 2, 3))


def group_form(shares, **overrides):
    members = [{"ean": ean, "share": share} for ean, share in shares.items()]
    group = {
        "id": "G-1",
        "name": "Sample",
        "price": "0.10",
        "from": "2026-08-01",
        "members": members,
    }
    return group | {key.rstrip("_"): value for key, value in overrides.items()}


def add_group(api, shares, *, expect=201, **overrides):
    return api.post("/sharing-groups", group_form(shares, **overrides), expect=expect).json()


def add_neighbours(api, *, until="2026-10-01", **contract):
    """Each quarter-hour the roof feeds in 1 kWh, the bakery takes 0.8 and the home 0.1."""
    for number, used in [(1, "0"), (2, "0.8"), (3, "0.1")]:
        add_household(
            api,
            number,
            connection=LARGE | {"address": address(number=str(number))},
            product={"prices": PRICES},
            **{"from_": "2026-08-01", "invoicing": "monthly"} | contract,
        )
        send_days(api, "2026-08-01", until, used, ean=ean_of(number))
    send_days(api, "2026-08-01", until, "1", ean=ROOF, direction="export")


def add_street(api, **options):
    """Of the roof's 1 kWh, the bakery takes 0.5 and the home 0.1."""
    add_neighbours(api, **options)
    return add_group(api, {ROOF: "0", BAKERY: "0.5", HOME: "0.25"})


def quantities(bill):
    found = {}
    for line in bill["lines"]:
        found[line["kind"]] = found.get(line["kind"], 0) + Decimal(line["quantity"])
    return found
