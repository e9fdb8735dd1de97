"""Three neighbours on a windows product with extras share a roof, while net metering ends."""

import csv
from datetime import date
from decimal import Decimal
from random import Random

import pytest

from apps.portal.queries.comparison import last_twelve_months, offers
from apps.portal.queries.supplies import supplies_of
from tests.billing.sharing.reference import share_quarter
from tests.support.audit import assert_clean_audit
from tests.support.billing import (
    bill,
    charged,
    confirm_taxes,
    costs,
    credit,
    invoices,
    send_days,
)
from tests.support.bus import drain
from tests.support.contracts import (
    EAN,
    NEW_EAN,
    WINDOWS,
    add_household,
    add_new_address,
    add_product,
    address,
    announce_move,
    ean_of,
)
from tests.support.exact import by_line, exact_bill, quarters
from tests.support.portal import downloaded, logged_in, text_of
from tests.support.sharing import add_group
from tests.support.takeover import BOOK, take_over

START, END = date(2026, 12, 26), date(2027, 2, 1)
SHARES_FROM, NETTING_ENDS, MOVES_ON = date(2026, 12, 29), date(2027, 1, 1), date(2027, 1, 10)
PRODUCT = WINDOWS | {
    "prices": [WINDOWS["prices"][0] | {"feedIn": "0.03"}],
    "extras": [
        {"text": "Member", "kind": "percent", "value": "-5", "from": str(START)},
        {"text": "Green", "kind": "per_unit", "value": "0.01", "from": str(START)},
    ],
}
# A home with panels of its own and net metering, a bakery that moves away, and a school.
HOME, BAKERY, SCHOOL = 1, 2, 3
SHARES = {HOME: "0.3", BAKERY: "0.45", SCHOOL: "0.1"}
MOST_EXPORT = {HOME: 200, BAKERY: 1, SCHOOL: 500}


class Street:
    def __init__(self, api, seed):
        self.api, self.chance = api, Random(seed)
        self.days, self.readings = [each.date() for each in quarters(START, END)], {}
        self.ends = dict.fromkeys(SHARES, END)
        for number, most in MOST_EXPORT.items():
            connection = {"gridFees": [], "residential": False, "address": address(number="1")}
            connection["capacity"] = "3x25A" if number == HOME else "3x125A"
            terms = {"from_": str(START), "invoicing": "monthly", "customer": {"language": "en"}}
            add_household(api, number, connection=connection, product=PRODUCT, **terms)
            self.send(number, "import", 150)
            self.send(number, "export", most)
        shares = {ean_of(number): share for number, share in SHARES.items()}
        add_group(api, shares, from_=str(SHARES_FROM))

    def send(self, number, side, most):
        values = self.readings[number, side] = self.chance.choices(range(most), k=len(self.days))
        kwh = [each / 1000 for each in values]
        send_days(self.api, START, END, kwh, ean=ean_of(number), direction=side)

    def shared(self, slot):
        day = self.days[slot]
        return share_quarter(
            {
                n: (share, self.readings[n, "import"][slot], self.readings[n, "export"][slot])
                for n, share in SHARES.items()
                if (NETTING_ENDS if n == HOME else SHARES_FROM) <= day < self.ends[n]
            }
        )

    def assert_billed_as_the_reference(self):
        taxes = self.api.get("/tax-rates").json()
        shared = [self.shared(slot) for slot in range(len(self.days))]
        for number, end in self.ends.items():
            count = sum(day < end for day in self.days)
            own = [each.get(number, (0, 0)) for each in shared[:count]]
            expected, _total = exact_bill(
                START,
                end,
                product=PRODUCT,
                extras=PRODUCT["extras"],
                taxes=[row | {"netting": row["netting"] and number == HOME} for row in taxes],
                imported=self.readings[number, "import"][:count],
                exported=self.readings[number, "export"][:count],
                group={"from": str(SHARES_FROM), "price": "0.10", "shared": own},
            )
            issued = invoices(self.api, f"CT-{number}")
            assert by_line(line for each in issued for line in each["lines"]) == expected
            shown = costs(self.api, START, end, "month", contract=f"CT-{number}")
            assert Decimal(shown["total"]) == charged(issued)


@pytest.fixture
def now(api, clock, settings):
    clock.set("2027-02-02T12:00:00+01:00")
    settings.KESTREL_CORRECTION_THRESHOLD = Decimal(0)
    confirm_taxes(api)


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.system)])
def test_bills_equal_the_reference_after_a_late_move_a_late_reading_and_a_credit_note(
    api, now, seed
):
    street = Street(api, seed)
    assert bill(api, END)["issued"] == 6

    add_new_address(api)
    send_days(api, MOVES_ON, END, ean=NEW_EAN)
    announce_move(api, contract="CT-2", moveOutOn=str(MOVES_ON), moveInOn=str(MOVES_ON))
    street.ends[BAKERY] = MOVES_ON
    drain()
    assert bill(api, END)["held"] == []
    assert invoices(api, "CT-2")[-1]["kind"] == "final"
    street.assert_billed_as_the_reference()

    street.send(SCHOOL, "export", 300)
    credit(api, invoices(api, "CT-1")[0])
    assert [bill(api, END)["issued"] for _ in range(2)] == [3, 0]
    street.assert_billed_as_the_reference()
    assert_clean_audit()


def test_the_portal_and_each_lines_figures_have_the_invoices_volumes(api, now):
    Street(api, 0)
    bill(api, END)
    drain("portal.summaries")
    invoice, client = invoices(api)[-1], logged_in()
    billed = {x["window"] or x["kind"]: Decimal(x["quantity"]) for x in invoice["lines"]}

    heading, *rows = downloaded(client, {"view": "month", "on": "2027-01-15"})
    for column, line in [
        ("Used", "energy_tax"),
        ("Night", "night"),
        ("Sun", "sun"),
        ("Other times", "other"),
        ("From your group", "shared_in"),
        ("To your group", "shared_out"),
    ]:
        assert sum(Decimal(row[heading.index(f"{column} (kWh)")]) for row in rows) == billed[line]
    for place, line in enumerate(invoice["lines"], 1):
        path = f"/invoices/{invoice['number']}/lines/{place}/explanation"
        figures = csv.DictReader(api.get(path).getvalue().decode("utf-8-sig").splitlines())
        [added] = [row for row in figures if row["what"] == "Sum of the above"]
        assert Decimal(added["quantity"]) == Decimal(line["quantity"])
        assert abs(Decimal(added["amount"]) - Decimal(line["amount"])) <= Decimal("0.005")
    tax = Decimal(api.get("/tax-rates").json()[-1]["electricity"][0]["rate"])
    all_in = (Decimal("0.11") + tax) * Decimal("1.21")
    assert f"from your group costs €{all_in:.4f}" in text_of(client.get(f"/prices/{ean_of(1)}/"))


def test_a_takeover_brings_a_windows_contract_that_is_about_to_turn_monthly(api, now):
    add_product(api, **PRODUCT)
    send_days(api, START, END)
    contracts = [
        f"{BOOK['contracts'][0]},invoicing_from",
        f"CT-1,C-1,{EAN},windows,{START},monthly,80.00,2027-01-05,{START},80.00,{MOVES_ON}",
    ]
    book = {name: BOOK[name] for name in ("customers", "connections")} | {"contracts": contracts}

    assert take_over(api, book)["errors"] == []
    assert bill(api, END)["held"] == []

    issued = invoices(api)
    assert [(x["to"], x["instalmentsDeducted"]) for x in issued] == [
        (str(MOVES_ON), "80.00"),
        (str(END), "0.00"),
    ]
    assert Decimal(costs(api, START, END, "month")["total"]) == charged(issued)
    assert_clean_audit()


def test_what_if_and_a_quote_count_windows_extras_and_the_group(api, now):
    Street(api, 0)
    drain("portal.summaries")
    cheap = {"from": "2023-01-01", "perDay": "0.30", "feedIn": "0.03", "rate": "0.10"}
    add_product(api, prices=[cheap])

    def what_if():
        [supply] = supplies_of("C-2", today=END)
        found = offers(supply, last_twelve_months(supply), netting=False, today=END)
        return {each.product.code: each.total for each in found}

    shared = what_if()
    asked = {"product": "windows", "from": str(END), "sharing": {"group": "G-1", "share": "0.1"}}
    quote = api.post("/quotes", asked, expect=200).json()
    api.patch("/sharing-groups/G-1", {"prices": [{"from": SHARES_FROM, "price": "0"}]}, expect=200)
    for_free = what_if()

    named = {line["window"] or line["text"] or line["kind"] for line in quote["lines"]}
    assert named >= {"night", "sun", "other", "Member", "Green", "shared_in"}
    gains = [shared[code] - for_free[code] for code in ("windows", "single")]
    assert min(gains) > 20
    assert abs(gains[0] - gains[1]) <= Decimal("0.01")
