import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.billing import queries
from tests.support.billing import bill, invoices, send_days
from tests.support.contracts import add_connection, add_household, add_product, ean_of
from tests.support.forms import OpenForm
from tests.support.sharing import (
    BAKERY,
    HOME,
    PRICES,
    ROOF,
    add_group,
    add_neighbours,
    add_street,
    group_form,
    quantities,
)

WEEK = "2026-08-08"


def test_an_impossible_group_is_refused_with_the_cause(api):
    add_neighbours(api, until=WEEK)
    add_household(api, 4, connection={"commodity": "gas"})
    add_connection(api, ean=ean_of(5))
    add_household(api, 6)
    add_household(api, 7)
    send_days(api, "2026-08-01", WEEK, ["0.4"] * 168, ean=ean_of(7), resolution="PT1H")
    add_group(api, {HOME: "1"}, id="G-0", from_="2026-12-01")
    later = [{"ean": ROOF, "share": "0.5"}, {"ean": BAKERY, "share": "0.51", "from": "2027-03-01"}]

    for form, code, cause in [
        (group_form({}, members=later), "shares_over_one", "1.01 on 2027-03-01"),
        (group_form({}, members=later[:1] * 2), "member_twice", "in G-1 twice"),
        (group_form({HOME: "0.1"}), "member_twice", "both G-0 and G-1 on 2026-12-01"),
        (group_form({ean_of(4): "0.1"}), "not_electricity", ean_of(4)),
        (group_form({ean_of(5): "0.1"}), "not_supplied", ean_of(5)),
        (group_form({ean_of(99): "0.1"}), "not_supplied", ean_of(99)),
        (group_form({ean_of(6): "0.1"}), "no_quarter_hour_data", "has sent no import readings"),
        (group_form({ean_of(7): "0.1"}), "no_quarter_hour_data", "are not per quarter-hour"),
        (group_form({ROOF: "0"}, to="2026-07-01"), "invalid_group", "must end after its start"),
        (group_form({ROOF: "0"}, id="G-0"), "already_exists", "G-0"),
    ]:
        problem = api.post("/sharing-groups", form).json()
        assert (problem["code"], cause in problem["detail"]) == (code, True), problem
    assert [each["id"] for each in api.get("/sharing-groups").json()["items"]] == ["G-0"]

    add_group(api, {HOME: "0.1"}, to="2026-12-01")
    assert api.patch("/sharing-groups/G-1", {"to": None}).json()["code"] == "member_twice"


def test_staff_paste_shares_and_are_shown_a_typical_year(api, staff):
    add_neighbours(api, until=WEEK)
    pasted = f"{ROOF}\t0\r\n{BAKERY};0,5\r\n\r\n{HOME} 25%"
    form = {"id": "G-1", "name": "<b>Roof</b>", "starts_on": "2026-08-01", "price": "0.10"}
    pages = "/admin/sharing/sharinggroup/"

    assert "Line 1 is not an EAN" in staff.post(f"{pages}add/", form | {"shares": "8,7E+17 1"}).text
    page = staff.post(f"{pages}add/", form | {"shares": pasted}, follow=True).text
    assert "they share 21,024 kWh of the 35,040 kWh that they feed in" in page
    assert "<b>Roof" not in page

    leaves = {"starts_on": "2026-09-01", "members": f"{HOME} leaves\n{BAKERY} 1", "_confirmed": "1"}
    staff.post(f"{pages}G-1/do/set_shares/", leaves)
    prices = {"prices-TOTAL_FORMS": 2, "prices-INITIAL_FORMS": 0, "name": "Roof"}
    for row, (day, price) in enumerate([("2026-08-01", "0.10"), ("2027-01-01", "0.08")]):
        prices |= {f"prices-{row}-starts_on": day, f"prices-{row}-price": price}
    assert staff.post(f"{pages}G-1/change/", prices).status_code == 302

    group = api.get("/sharing-groups/G-1").json()
    assert [(x["ean"], x["share"], x["to"]) for x in group["members"]] == [
        (ROOF, "0.00", None),
        (BAKERY, "0.50", "2026-09-01"),
        (BAKERY, "1.00", None),
        (HOME, "0.25", "2026-09-01"),
    ]
    assert [x["price"] for x in group["prices"]] == ["0.10", "0.08"]
    same = {name: group[name] for name in ("members", "prices", "to")}
    assert api.patch("/sharing-groups/G-1", same, expect=200).json() == group
    assert "28,032 kWh" in staff.get(f"{pages}G-1/change/").text
    assert BAKERY in staff.get("/admin/sharing/member/?group__id__exact=G-1").text


def test_a_group_that_is_taken_over_does_not_share_the_settled_days_again(api):
    add_product(api, prices=PRICES)
    for ean, side, each in [(ROOF, "import", "0"), (ROOF, "export", "1"), (HOME, "import", "0.1")]:
        send_days(api, "2026-08-01", "2026-10-01", each, ean=ean, direction=side)
    tables = {
        "customer,name": "C-{n},Sample",
        "ean,commodity,street,number,postcode,city,capacity,grid_fee_per_day": (
            "{ean},electricity,Kerkstraat,{n},1011 AB,Amsterdam,3x125A,1"
        ),
        "contract,customer,ean,product,from,invoicing,invoicing_from,taken_over_on,settled_until": (
            "CT-{n},C-{n},{ean},single,2026-08-01,yearly,2026-10-01,2026-09-01,2026-09-01"
        ),
        "group,group_name,price,ean,share,from": "G-1,Roof,0.10,{ean},0.{n},2026-08-01",
    }

    def take_over():
        files = [
            SimpleUploadedFile(
                f"{number}.csv",
                "\n".join([head, row.format(n=1, ean=ROOF), row.format(n=3, ean=HOME)]).encode(),
            )
            for number, (head, row) in enumerate(tables.items())
        ]
        return api.client.post("/api/v1/takeovers?partial=true", {"file": files}).json()

    assert take_over()["totals"]["shares"] == 2
    assert take_over()["errors"] == []
    bill(api, "2026-10-01")

    [september] = invoices(api, "CT-3")
    assert (september["from"], quantities(september)["shared_in"]) == ("2026-09-01", 288)
    assert list(queries.audit()) == []


def test_consent_to_quarter_hours_cannot_be_withdrawn_while_a_share_runs(api):
    add_street(api, until="2026-08-08")

    refused = api.send("DELETE", "/customers/C-3/consent", b"", expect=409)

    assert "has a share in G-1" in refused.json()["detail"]
    leaving = {"from": "2026-10-01", "members": [{"ean": HOME, "share": None}]}
    api.post("/sharing-groups/G-1/shares", leaving, expect=200)
    assert api.send("DELETE", "/customers/C-3/consent", b"").status_code < 300


@pytest.mark.parametrize(
    ("slip", "is_asked"),
    [({}, False), ({"prices-1-price": "9"}, True), ({"prices-1-starts_on": "2027-11-01"}, True)],
)
def test_staff_are_asked_again_about_cents_or_a_wrong_year(api, staff, slip, is_asked):
    add_neighbours(api, until="2026-08-02")
    add_group(api, {ROOF: "0", BAKERY: "0.5"})
    typed = {"prices-TOTAL_FORMS": 3, "prices-1-starts_on": "2026-11-01", "prices-1-price": "0.09"}
    typed |= {"prices-2-starts_on": "2026-12-01", "prices-2-price": "0.08"}

    page = OpenForm(staff, "/admin/sharing/sharinggroup/G-1/change/")

    assert page.send(**typed | slip).status_code == (200 if is_asked else 302)
