import csv
from datetime import date, timedelta
from decimal import Decimal

from django.utils import timezone

from apps.billing import queries
from apps.billing.sharing import operations, pools
from apps.billing.sharing.models import StoredPool
from apps.contracts.queries import contract
from tests.support import pdfs
from tests.support.billing import amounts, bill, charged, costs, credit, invoices, send_days
from tests.support.bus import drain
from tests.support.contracts import (
    add_contract,
    add_customer,
    add_new_address,
    announce_move,
    ean_of,
)
from tests.support.sharing import (
    BAKERY,
    HOME,
    ROOF,
    add_group,
    add_neighbours,
    add_street,
    quantities,
)

AUGUST, SEPTEMBER = 31 * 96, 30 * 96
IDS = ["CT-1", "CT-2", "CT-3"]


def in_all(api, kind, ids=IDS):
    return sum(quantities(x).get(kind, 0) for pk in ids for x in invoices(api, pk))


def explained(api, invoice, kind):
    place = [line["kind"] for line in invoice["lines"]].index(kind) + 1
    answer = api.get(f"/invoices/{invoice['number']}/lines/{place}/explanation", expect=200)
    return list(csv.DictReader(answer.getvalue().decode("utf-8-sig").splitlines()))


def test_a_member_can_redo_the_sum_from_its_invoice(api):
    add_street(api)

    bill(api, "2026-09-01")

    [roof], [bakery] = invoices(api, "CT-1"), invoices(api, "CT-2")
    assert (amounts(bakery)["shared_in"], amounts(bakery)["supply"]) == ("148.80", "223.20")
    assert quantities(bakery)["energy_tax"] == Decimal("0.8") * AUGUST
    assert [(x["amount"], x["vatRate"]) for x in roof["lines"] if x["kind"] == "shared_out"] == [
        ("-178.56", "0.00")
    ]
    text = " ".join(pdfs.text_of(api.get(f"/invoices/{bakery['number']}/pdf").getvalue()).split())
    assert "uw aandeel in Sample 50%" in text
    assert "van uw groep 1.488,000 kWh" in text
    for kind, each in [("shared_in", "0.5"), ("supply", "0.3"), ("energy_tax", "0.8")]:
        rows = [row for row in explained(api, bakery, kind) if row["what"] == "interval"]
        assert {Decimal(row["quantity"]) for row in rows} == {Decimal(each)}
    assert list(queries.audit()) == []


def test_a_late_reading_corrects_every_member_once_and_old_invoices_keep_their_figures(api, clock):
    add_street(api)
    bill(api, "2026-09-01")
    before = explained(api, invoices(api, "CT-2")[0], "shared_in")

    for less in ("0.3", "0.2"):
        send_days(api, "2026-08-10", "2026-08-20", less, ean=ROOF, direction="export")
        costs(api, "2026-08-01", "2026-09-01", contract="CT-2")
    assert bill(api, "2026-09-01")["issued"] == 3
    drain("billing.booking")
    assert bill(api, "2026-09-01")["issued"] == 0

    assert [x["kind"] for x in invoices(api, "CT-3")] == ["settlement", "correction"]
    assert in_all(api, "shared_in") == in_all(api, "shared_out") == Decimal("1353.6")
    assert StoredPool.objects.count() == 3
    operations.forget_replaced_pools(now=timezone.now() + timedelta(days=1))
    assert StoredPool.objects.count() == 2
    assert explained(api, invoices(api, "CT-2")[0], "shared_in") == before
    shown = costs(api, "2026-08-01", "2026-09-01", contract="CT-2")
    assert Decimal(shown["total"]) == charged(invoices(api, "CT-2"))
    assert list(queries.audit()) == []


def test_a_backdated_share_corrects_whom_it_concerns_and_removing_the_group_takes_all_back(api):
    add_street(api)
    bill(api, "2026-10-01")
    change = {"from": "2026-09-01", "members": [{"ean": BAKERY, "share": "0.7"}]}

    api.post("/sharing-groups/G-1/shares", change, expect=200)
    assert [bill(api, "2026-10-01")["issued"] for _ in range(2)] == [2, 0]
    assert in_all(api, "shared_out") == Decimal("0.6") * AUGUST + Decimal("0.8") * SEPTEMBER
    credit(api, invoices(api, "CT-2")[0])
    bill(api, "2026-10-01")
    assert in_all(api, "shared_in") == in_all(api, "shared_out")

    api.send("DELETE", "/sharing-groups/G-1", b"", expect=204)
    bill(api, "2026-10-01")
    assert in_all(api, "shared_in") == in_all(api, "shared_out") == 0
    assert explained(api, invoices(api, "CT-3")[0], "shared_in")[0]["quantity"] == "0.100"
    assert list(queries.audit()) == []


def test_a_members_gap_holds_the_group_without_naming_it_to_the_others(api, staff):
    add_street(api, until="2026-09-29")
    for ean, side in [(ROOF, "import"), (ROOF, "export"), (BAKERY, "import")]:
        send_days(api, "2026-09-29", "2026-10-01", ean=ean, direction=side)

    run = bill(api, "2026-10-01")

    held = {each["contract"]: each for each in run["held"]}
    assert (run["issued"], held["CT-3"]["code"]) == (3, "missing_readings")
    assert held["CT-2"]["code"] == held["CT-1"]["code"] == "group_lacks_readings"
    caveats = costs(api, "2026-09-01", "2026-10-01", contract="CT-2")["caveats"]
    assert [each["code"] for each in caveats] == ["group_lacks_readings"]
    assert HOME not in str([held["CT-2"], caveats])
    assert f"readings of {HOME}." in staff.get("/admin/sharing/sharinggroup/G-1/change/").text

    hours = {"resolution": "PT1H", "ean": HOME}
    send_days(api, "2026-09-29", "2026-10-01", ["0.4"] * 48, **hours)
    assert bill(api, "2026-10-01")["issued"] == 0
    send_days(api, "2026-09-29", "2026-10-01", ean=HOME)
    assert bill(api, "2026-10-01")["issued"] == 3


def test_a_share_outlasts_a_change_of_product_and_is_not_the_next_occupants(api):
    add_street(api)
    renewal = {"product": "single", "from": "2026-08-15", "fixedUntil": "2027-08-15"}
    successor = api.post("/contracts/CT-2/change-product", renewal, expect=201).json()["id"]
    api.post("/contracts/CT-3/end", {"on": "2026-08-11"}, expect=200)
    add_customer(api, id="C-4", email="c4@example.com")
    add_contract(api, id="CT-4", customer="C-4", ean=HOME, from_="2026-08-11", invoicing="monthly")

    bill(api, "2026-09-01")

    assert in_all(api, "shared_in", ["CT-2", successor]) == Decimal("0.5") * AUGUST
    assert (in_all(api, "shared_in", ["CT-3"]), in_all(api, "shared_in", ["CT-4"])) == (96, 0)
    assert in_all(api, "shared_out") == Decimal("0.5") * AUGUST + 96


def test_advice_exit_fee_and_quotes_count_on_a_group_that_has_yet_to_start(api):
    add_neighbours(api, invoicing="yearly", instalment="100", fixedUntil="2027-08-01")
    cheaper = {"code": "new", "name": "New", "commodity": "electricity", "pricing": "single"}
    prices = [{"from": "2023-01-01", "perDay": "0.2", "rate": "0.15"}]
    api.post("/products", cheaper | {"prices": prices}, expect=201)
    api.patch("/products/single", {"comparable": "new"}, expect=200)
    today, leaving = date(2026, 10, 6), date(2027, 1, 1)

    def figures():
        fee = queries.estimate_exit_fee(contract("CT-2"), on=leaving, noticed_on=today)
        return queries.instalment_advice(
            contract("CT-2"), today=today
        ).expected_cost, fee.line.quantity

    alone = figures()
    add_group(api, {ROOF: "0", BAKERY: "0.5"}, from_="2026-11-01")
    shared = figures()

    assert shared[0] < alone[0] - 2000
    assert round(shared[1] / alone[1], 3) == Decimal("0.375")
    asked = {"product": "single", "from": "2027-01-01", "yearlyUse": 2000}
    joining = {"sharing": {"group": "G-1", "share": "0.5"}}
    quote = api.post("/quotes", asked | joining, expect=200).json()
    assert 1990 < quantities(quote)["shared_in"] <= 2000
    too_much = {"sharing": {"group": "G-1", "share": "0.6"}}
    assert api.post("/quotes", asked | too_much).json()["code"] == "shares_over_one"


def test_a_month_is_divided_once_for_all_batches_and_pages_take_a_recent_one(
    api, settings, monkeypatch, clock
):
    settings.KESTREL_BILL_BATCH = 1
    monkeypatch.setattr(pools, "LARGE_GROUP", 2)
    monkeypatch.setattr(pools, "DAYS_PER_READ", 20)
    add_street(api, until="2026-10-05")
    bill(api, "2026-09-01")
    assert (StoredPool.objects.count(), in_all(api, "shared_in")) == (1, Decimal("0.6") * AUGUST)
    operations.divide_large_groups(today=date(2026, 10, 6))
    october = {("G-1", date(2026, 10, 1))}
    [first] = pools.current(october).values()

    send_days(api, "2026-10-05", "2026-10-06", ean=ean_of(3))

    with queries.recent_pools():
        assert [*pools.current(october).values()] == [first]
        clock.advance(timedelta(minutes=31))
        assert [*pools.current(october).values()] != [first]


def test_a_first_export_makes_later_months_without_any_a_gap_for_the_group(api):
    add_street(api)
    costs(api, "2026-09-01", "2026-10-01", contract="CT-2")

    send_days(api, "2026-08-01", "2026-09-01", ean=HOME, direction="export")

    held = {each["contract"]: each["code"] for each in bill(api, "2026-10-01")["held"]}
    assert held == dict.fromkeys(IDS, "group_lacks_readings") | {"CT-3": "missing_readings"}


def test_a_member_that_moves_is_settled_and_is_corrected_with_the_others(api):
    add_street(api)
    add_new_address(api)
    announce_move(api, contract="CT-2", moveOutOn="2026-09-11", moveInOn="2026-10-01")
    drain()
    bill(api, "2026-10-01")

    send_days(api, "2026-09-01", "2026-10-01", "0.4", ean=ROOF, direction="export")
    bill(api, "2026-10-01")

    assert [x["kind"] for x in invoices(api, "CT-2")] == ["settlement", "final", "correction"]
    assert in_all(api, "shared_in", ["CT-2"]) == Decimal("0.5") * AUGUST + Decimal("0.2") * 960
    assert in_all(api, "shared_in") == in_all(api, "shared_out")


def test_a_share_that_is_changed_in_the_past_leaves_the_next_occupants_alone(api):
    add_street(api)
    api.post("/contracts/CT-3/end", {"on": "2026-08-11"}, expect=200)
    add_customer(api, id="C-4", email="c4@example.com")
    add_contract(api, id="CT-4", customer="C-4", ean=HOME, from_="2026-08-11", invoicing="monthly")

    for day, share in [("2026-09-01", "0.2"), ("2026-08-05", "0.05")]:
        change = {"from": day, "members": [{"ean": HOME, "share": share}]}
        group = api.post("/sharing-groups/G-1/shares", change, expect=200).json()

    assert [(x["customer"], x["share"], x["to"]) for x in group["members"][2:]] == [
        ("C-3", "0.25", "2026-08-05"),
        ("C-3", "0.05", "2026-09-01"),
        ("C-4", "0.20", None),
    ]
