"""Old readings are dropped only on request, and never while an invoice waits for them."""

from datetime import date

import pytest

from apps.billing import queries, tasks
from apps.metering.models import Revision
from apps.metering.queries import stored_months
from apps.metering.tasks import estimate_gaps
from apps.portal import queries as portal
from apps.portal.operations import rebuild_summaries
from tests.support.billing import bill, confirm_taxes, credit, invoices, send_days, send_prices
from tests.support.bus import drain
from tests.support.contracts import EAN, add_household
from tests.support.metering import registers, stored, upload, upload_registers
from tests.support.reports import cells, report


@pytest.fixture
def summer(api, clock, settings):
    """A contract for June and July. On 6 October, keeping three months lets June go."""
    settings.KESTREL_KEEP_READINGS_MONTHS = 3
    add_household(api, invoicing="monthly", from_="2026-06-01", to="2026-08-01")
    confirm_taxes(api)
    send_days(api, "2026-06-01", "2026-08-01")


def june_after_two_days():
    tasks.apply_retention()
    tasks.apply_retention()
    return "kept" if stored("2026-06-01", "2026-07-01").values.any() else "dropped"


def test_readings_are_kept_for_ever_unless_a_retention_is_set(api, summer, settings):
    settings.KESTREL_KEEP_READINGS_MONTHS = 0
    bill(api, "2026-10-01")

    assert june_after_two_days() == "kept"


def test_a_month_waits_for_its_year_a_credited_invoice_and_a_correction(api, summer, caplog):
    bill(api, "2026-07-01")
    assert june_after_two_days() == "kept"
    assert "from 2026-06-01 on are kept: CT-1" in caplog.text

    bill(api, "2026-10-01")
    credit(api, invoices(api)[0])
    assert june_after_two_days() == "kept"

    bill(api, "2026-10-01")
    send_days(api, "2026-06-10", "2026-06-11", "1")
    assert june_after_two_days() == "kept"

    assert bill(api, "2026-10-01")["issued"] == 1
    assert june_after_two_days() == "dropped"
    assert min(stored_months()) == date(2026, 7, 1)
    assert not Revision.objects.exists()


def test_a_closed_month_refuses_readings_and_opens_again_under_a_longer_retention(
    api, summer, settings
):
    bill(api, "2026-10-01")
    tasks.apply_retention()

    [rejected] = upload(api, "2026-06-30", 1, expect=422)["rejected"]
    assert (rejected["code"], "2026-07-01" in rejected["detail"]) == ("out_of_range", True)
    upload_registers(api, registers("2026-06-30", 5), expect=422)

    settings.KESTREL_KEEP_READINGS_MONTHS = 0
    assert june_after_two_days() == "kept"
    assert upload(api, "2026-06-30", 1)["corrected"] == 1


def test_after_a_drop_the_books_stand_and_the_rest_of_the_year_can_be_corrected(api, summer):
    bill(api, "2026-10-01")
    drain("portal.summaries", "billing.booking")
    june = {"from": "2026-06-01", "to": "2026-07-01", "resolution": "day"}
    shown = api.get(f"/connections/{EAN}/usage", june, expect=200).json()["points"]
    assert june_after_two_days() == "dropped"

    estimate_gaps()
    rebuild_summaries([EAN])
    assert june_after_two_days() == "dropped"
    assert api.get(f"/connections/{EAN}/usage", june).json()["points"] == shown
    assert [*queries.audit(), *portal.audit()] == []

    send_days(api, "2026-07-10", "2026-07-11", "1.1")
    assert bill(api, "2026-10-01")["issued"] == 1
    newest = max(invoices(api), key=lambda each: each["number"])
    assert [x["amount"] for x in newest["lines"] if x["kind"] == "supply"] == ["24.00"]


def test_registers_on_both_sides_of_a_drop_leave_the_kept_side_as_it_was(api, clock, settings):
    settings.KESTREL_KEEP_READINGS_MONTHS = 3
    send_days(api, "2026-06-29", "2026-07-01", "0.5")
    upload_registers(api, registers("2026-06-29", 0), registers("2026-07-03", 100))
    july = stored("2026-07-01", "2026-07-03").values.tolist()
    assert june_after_two_days() == "dropped"

    upload_registers(api, registers("2026-07-03", 100.5), registers("2026-07-05", 110.5))

    assert stored("2026-07-01", "2026-07-03").values.tolist() == july
    assert stored("2026-07-03", "2026-07-05").values.sum() == 10_000


def test_an_invoice_whose_readings_were_dropped_can_be_credited_and_billed_again(api, summer):
    bill(api, "2026-10-01")
    assert june_after_two_days() == "dropped"
    june = min(invoices(api), key=lambda each: each["number"])

    credit(api, june)

    assert bill(api, "2026-10-01")["issued"] == 1
    assert max(invoices(api), key=lambda each: each["number"])["total"] == june["total"]


def test_a_dropped_month_has_its_revenue_and_no_margin(api, summer):
    send_prices(api, "2026-06-01", "2026-08-01", "100")
    bill(api, "2026-10-01")
    assert june_after_two_days() == "dropped"

    months = report(api, "margin-by-month", {"from": "2026-06-01", "to": "2026-08-01"})

    assert cells(months, "revenue", "margin") == [("78.00", None), ("80.60", "50.84")]
    assert "have been dropped" in months["items"][0]["problem"]
