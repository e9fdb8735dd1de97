from django.core.files.uploadedfile import SimpleUploadedFile

from apps.billing.models import Invoice
from tests.support import pdfs
from tests.support.billing import add_supplier, bill, invoices, send_days
from tests.support.contracts import EAN, add_household, add_product
from tests.support.portal import logged_in, text_of

OWN = {"year": 2025, "wind": "60.5", "gas": "39.5", "co2": "150", "radioactiveWaste": "0.00021"}
GREEN = {"year": 2025, "product": "single", "solar": "100"}


def lacking(api):
    found = api.get("/readiness").json()["items"]
    return [each["subject"] for each in found if each["code"] == "no_fuel_mix"]


def test_the_yearly_bill_and_the_portal_state_it_and_the_bill_keeps_what_it_said(api):
    add_supplier(api)
    add_household(api, from_="2025-09-01", instalment="50.00")
    send_days(api, "2025-09-01", "2026-09-01")
    api.post("/fuel-mixes", [OWN, GREEN, OWN | {"year": 2026}, OWN | {"year": 2024}], expect=201)
    bill(api, "2026-09-01")
    api.post("/fuel-mixes", GREEN | {"solar": "0", "hydro": "100"}, expect=201)

    [yearly] = invoices(api, kind="settlement")
    text = " ".join(pdfs.text_of(api.get(f"/invoices/{yearly['number']}/pdf").getvalue()).split())
    assert "Uw product, 2025 Al onze levering, 2025 Wind 0% 60,5% Zon 100% 0%" in text
    assert "Radioactief afval, in gram per kWh 0,00021" in text
    assert "Sun 100% 0%" in text_of(logged_in().get(f"/invoices/{yearly['number']}/"))
    assert "Water power 100% 0%" in text_of(logged_in().get(f"/account/contract/{EAN}/"))
    assert sum(bool(each.statement.fuel_mix) for each in Invoice.objects.all()) == 1


def test_a_monthly_contract_gets_it_once_a_year_and_gas_never(api):
    add_supplier(api)
    add_household(api, from_="2025-09-01", invoicing="monthly")
    gas = add_household(
        api, 2, connection={"commodity": "gas"}, from_="2026-08-01", to="2026-09-01"
    )
    send_days(api, "2025-09-01", "2026-10-01")
    send_days(api, "2026-08-01", "2026-09-01", ean=gas.ean, unit="m3")
    api.post("/fuel-mixes", OWN, expect=201)

    assert bill(api, "2026-10-01")["issued"] == 14

    stating = [each for each in Invoice.objects.all() if each.statement.fuel_mix]
    assert [(each.contract_id, str(each.ends_on)) for each in stating] == [("CT-1", "2026-09-01")]


def test_readiness_asks_for_the_year_that_is_due_until_staff_or_a_takeover_enter_it(
    api, staff, clock
):
    add_household(api, from_="2025-09-01")
    add_household(api, 2, product={"pricing": "dual"}, from_="2026-01-01")
    assert lacking(api) == ["supplier", "single"]

    form = staff.get("/admin/fuel_mix/fuelmix/add/").context["adminform"].form
    typed = dict.fromkeys(form.fields, "0") | {"year": 2025, "product": "", "wind": "99"}
    assert "add up to 99%" in staff.post("/admin/fuel_mix/fuelmix/add/", typed).text
    page = staff.post("/admin/fuel_mix/fuelmix/add/", typed | {"coal": "1"}, follow=True)
    assert "Wind 99%, Coal 1%" in page.text
    book = SimpleUploadedFile("mix.csv", b"year;product;solar;wind\n2025;single;33,3;66,7")
    assert api.client.post("/api/v1/takeovers", {"file": book}).json()["errors"] == []
    assert lacking(api) == []

    clock.set("2027-04-01T12:00:00+02:00")
    assert lacking(api) == ["supplier", "dual", "single"]


def test_an_impossible_mix_is_refused_and_a_wrong_one_removed(api):
    add_product(api, commodity="gas")
    for body, cause in [
        (OWN | {"wind": "0.6", "gas": "0.4"}, "add up to 1.0%"),
        (OWN | {"product": "gas"}, "no electricity product"),
        (OWN | {"product": "nothing"}, "There is no product nothing"),
        (OWN | {"year": 2052}, "2052 is to come"),
        ([OWN, OWN], "given twice"),
    ]:
        assert cause in api.post("/fuel-mixes", body, expect=422).text

    api.post("/fuel-mixes", OWN, expect=201)
    assert [each["wind"] for each in api.get("/fuel-mixes").json()["items"]] == ["60.50"]
    for status in (204, 404):
        api.send("DELETE", "/fuel-mixes/2025", b"", expect=status)
