from datetime import timedelta
from decimal import Decimal

from apps.billing.leaving.tasks import invoice_held_endings
from apps.billing.queries import audit
from apps.metering.leaving.models import FinalReading
from apps.metering.leaving.tasks import record_due_final_readings
from tests.support.billing import add_supplier, amounts, bill, invoices, send_days
from tests.support.bus import drain
from tests.support.contracts import EAN, add_household, add_product
from tests.support.database import at_once
from tests.support.metering import registers, upload_registers


def supplied(api, **terms):
    add_supplier(api)
    add_household(api, **{"from_": "2026-09-01"} | terms)
    send_days(api, "2026-09-01", "2026-10-06")


def end(api, on="2026-10-01", **options):
    api.post("/contracts/CT-1/end", {"on": on, "reason": "Switch"} | options, expect=200)


def kinds(api):
    return [invoice["kind"] for invoice in invoices(api)]


def test_an_ending_brings_a_final_reading_and_one_final_invoice(api):
    supplied(api)
    upload_registers(api, registers("2026-10-01", "12345.678"))

    end(api)
    drain()

    [final] = invoices(api)
    assert (final["kind"], final["to"], amounts(final)["supply"]) == (
        "final",
        "2026-10-01",
        "72.00",
    )
    assert FinalReading.objects.get().import_register == Decimal("12345.678")
    assert bill(api, "2026-10-06")["issued"] == 0


def test_the_final_invoice_waits_for_the_day_and_for_the_last_readings(api, clock):
    supplied(api)
    end(api, "2026-10-07")

    def issued_after(duration):
        clock.advance(duration)
        record_due_final_readings()
        drain()
        return kinds(api)

    assert issued_after(timedelta()) == issued_after(timedelta(days=1)) == []
    send_days(api, "2026-10-06", "2026-10-07")
    assert issued_after(timedelta(hours=1)) == ["final"]


def test_a_silent_meter_is_estimated_within_six_weeks_whatever_the_grace(api, clock, settings):
    settings.KESTREL_ESTIMATE_AFTER_DAYS = 365
    supplied(api)
    end(api, "2026-10-08")
    drain()

    clock.set("2026-11-05T12:00:00+01:00")
    record_due_final_readings()
    drain()

    assert (kinds(api), FinalReading.objects.get().estimated_intervals) == (["final"], 192)


def test_a_held_final_invoice_goes_out_once_its_cause_is_gone(api):
    supplied(api, connection={"gridFees": ...})
    end(api)
    drain()
    assert kinds(api) == []

    api.patch(f"/connections/{EAN}", {"gridFees": []}, expect=200)
    invoice_held_endings()

    assert kinds(api) == ["final"]


def test_a_reversed_switch_is_credited_and_its_days_are_billed_again(api):
    supplied(api, invoicing="monthly")
    end(api)
    drain()

    api.post("/contracts/CT-1/reopen", expect=200)
    drain()
    bill(api, "2026-10-06")

    assert kinds(api) == ["final", "credit_note", "settlement"]
    final, credit_note, settlement = (Decimal(each["total"]) for each in invoices(api))
    assert final == -credit_note == settlement
    assert list(audit()) == []


def test_a_late_final_reading_never_invoices_an_ending_that_was_revoked(api):
    supplied(api)
    end(api)
    drain("metering.final_readings")
    api.post("/contracts/CT-1/reopen", expect=200)

    drain()
    invoice_held_endings()
    bill(api, "2026-10-06")

    assert (FinalReading.objects.count(), kinds(api)) == (1, [])


def test_an_ending_that_is_brought_forward_replaces_its_final_invoice(api):
    supplied(api)
    end(api)
    drain()

    end(api, "2026-09-16")
    drain()

    assert kinds(api) == ["final", "credit_note", "final"]
    assert amounts(invoices(api)[2])["supply"] == "36.00"


def test_the_event_and_a_bill_run_at_once_give_one_final_invoice(api):
    supplied(api)
    end(api)
    drain("metering.final_readings")

    at_once(lambda: drain("billing.final_invoices"), lambda: bill(api, "2026-10-06"))

    assert kinds(api) == ["final"]


def test_a_change_of_product_closes_the_year_and_withdrawing_it_undoes_both_sides(api):
    supplied(api, instalment="90.00")
    add_product(api, pricing="dual")
    body = {"product": "dual", "from": "2026-10-01"}
    successor = api.post("/contracts/CT-1/change-product", body, expect=201).json()["id"]
    bill(api, "2026-10-06")
    assert kinds(api) == ["instalment", "settlement"]

    api.post("/contracts/CT-1/reopen", expect=200)
    drain()
    bill(api, "2026-10-06")

    assert kinds(api) == ["instalment", "settlement", "credit_note", "instalment"]
    assert api.get("/customers/C-1/balance").json()["balance"] == "180.00"
    assert successor not in [each["id"] for each in api.get("/contracts").json()["items"]]
    assert list(audit()) == []
