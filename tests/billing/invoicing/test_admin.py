import pytest

from apps.billing import queries
from apps.billing.models import Schedule, Supplier, TaxRow
from tests.support.billing import SUPPLIER, bill, invoices, send_days
from tests.support.bus import drain
from tests.support.contracts import add_household
from tests.support.staff import staff_client

BASE = "/admin/billing"


def press(staff, path, **fields):
    return staff.post(f"{BASE}/{path}/", {"_confirmed": "1"} | fields, follow=True)


def tax_form(**fields):
    return {
        "starts_on": "2028-01-01",
        "vat": "0.21",
        "reduction_per_year": "500",
        "electricity_bands": "10000: 0.08\r\n50000: 0.06\r\n",
        "gas_bands": "170000: 0.6",
    } | fields


def test_staff_start_a_run_see_why_a_contract_is_held_and_bill_it(api, staff, monthly):
    page = press(staff, "billrun/do/start", until="2026-07-01")
    assert (page["Refresh"], "0 of 1 contracts" in page.text) == ("2", True)
    drain("command.run_billing_batch")

    for path in (page.request["PATH_INFO"], f"{BASE}/hold/", f"{BASE}/hold/CT-1/change/"):
        assert "are missing: 2880 quarter-hours" in staff.get(path).text
    assert "Done: 1 checked" in staff.get(f"{BASE}/billrun/").text

    send_days(api, "2026-06-01", "2026-10-01")
    assert "Issued: 4. Still held: 0." in press(staff, "hold/CT-1/do/bill_now").text


def test_staff_read_explain_and_credit_an_invoice(api, staff):
    add_household(api, invoicing="monthly", from_="2026-06-30", customer={"name": "<b>Bold</b>"})
    send_days(api, "2026-06-30", "2026-07-01")
    bill(api, "2026-07-01")

    page = staff.get(f"{BASE}/invoice/1/change/").text

    assert "&lt;b&gt;Bold&lt;/b&gt;" in page
    assert "<td>Standing charge</td>" in page
    assert "INV-0000001" in staff.get(f"{BASE}/invoice/", {"q": "CT-1"}).text
    assert staff.get(f"{BASE}/invoice/1/explain/1/").getvalue().count(b"interval") == 96
    assert press(staff_client("Metering"), "invoice/1/do/credit_note").status_code == 403
    assert "Canceled by INV-0000002" in press(staff, "invoice/1/do/credit_note", reason="Oh").text
    assert invoices(api)[-1]["kind"] == "credit_note"


def test_staff_preview_days_or_hear_what_is_missing(api, staff, monthly):
    send_days(api, "2026-06-01", "2026-06-02")

    def preview(end):
        return press(staff, "invoice/do/preview", contract="CT-1", start="2026-06-01", end=end).text

    assert "9.600 kWh" in preview("2026-06-02")
    assert "are missing" in preview("2026-06-03")


def test_staff_add_change_confirm_and_remove_a_tax_row(api, staff):
    staff.post(f"{BASE}/taxrow/add/", tax_form(provisional="on"))
    pk = TaxRow.objects.get(starts_on="2028-01-01").pk
    assert "50000: 0.06" in staff.get(f"{BASE}/taxrow/{pk}/change/").text
    staff.post(f"{BASE}/taxrow/{pk}/change/", tax_form(provisional="on", gas_bands="170000: 0.7"))
    press(staff, f"taxrow/{pk}/do/confirm")

    row = api.get("/tax-rates").json()[-1]
    assert (row["from"], row["provisional"], row["gas"][0]["rate"]) == ("2028-01-01", False, "0.70")

    assert "are removed" in press(staff, f"taxrow/{pk}/do/remove").text
    assert api.get("/tax-rates").json()[-1]["from"] == "2027-01-01"


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"gas_bands": "cheap"}, "Write each band like this"),
        ({"gas_bands": "20: 0.1\n10: 0.2"}, "must end above the one before"),
        ({"vat": "2.1"}, "less than or equal to 1"),
        ({"starts_on": "2026-01-01"}, "already exists"),
    ],
)
def test_a_wrong_tax_row_is_refused_with_its_cause(staff, fields, error):
    assert error in staff.post(f"{BASE}/taxrow/add/", tax_form(**fields)).text
    assert TaxRow.objects.count() == 5


def test_staff_enter_the_suppliers_details_and_switch_the_schedule_on(staff):
    Supplier.objects.all().delete()
    fields = {"name": "Sample", "email": "s@example.com", "vat_id": "NL1", **SUPPLIER["address"]}
    fields |= {"chamber_of_commerce": "1", "iban": "nl02 abna 0123 4567 89"}

    assert "not a valid IBAN" in staff.post(f"{BASE}/supplier/add/", fields | {"iban": "NL1"}).text
    staff.post(f"{BASE}/supplier/add/", fields)
    staff.post(f"{BASE}/schedule/1/change/", {"enabled": "on", "at": "05:30"})

    assert queries.supplier().iban == SUPPLIER["iban"]
    assert str(Schedule.objects.get()) == "Every day at 05:30"
