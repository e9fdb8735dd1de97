from datetime import date, time, timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import IntegrityError, InternalError, ProgrammingError, connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.billing import operations, queries, tasks
from apps.billing.events import InvoiceIssued
from apps.billing.models import BilledDays, BillRun, Invoice
from apps.billing.operations import issuing
from apps.billing.queries import measuring
from apps.contracts.queries import standing_endings
from kestrel.events.operations import drain as drain_quietly
from tests.support import contracts as forms
from tests.support.billing import bill, invoices, send_days
from tests.support.bus import drain, published
from tests.support.database import at_once

OCTOBER = date(2026, 10, 1)


def add_many(api, count, first=1, **contract):
    """Contracts that each have one instalment due, unless they are told otherwise."""
    numbers = range(first, first + count)
    api.post("/customers", forms.customer_form())
    api.post("/products", forms.product_form())
    api.post("/connections", [forms.connection_form(ean=forms.ean_of(n)) for n in numbers])
    contract = {"from_": "2026-10-01", "instalment": "50.00"} | contract
    bodies = [forms.contract_form(id=f"CT-{n}", ean=forms.ean_of(n), **contract) for n in numbers]
    api.post("/contracts", bodies, expect=201)
    return [body["id"] for body in bodies]


def bill_inline(ids):
    return operations.bill_contracts(ids, until=OCTOBER, now=timezone.now())


def command(*arguments):
    out = StringIO()
    call_command("bill", *arguments, stdout=out)
    return out.getvalue()


def test_a_run_shows_its_progress_batch_by_batch(api, settings):
    settings.KESTREL_BILL_BATCH = 2
    add_many(api, 5)
    run = api.post("/bill-runs", {"until": "2026-10-01"}, expect=202).json()

    next(operations.work_on(queries.bill_run(run["id"])))
    halfway = api.get(f"/bill-runs/{run['id']}").json()
    drain("command.run_billing_batch")
    done = api.get(f"/bill-runs/{run['id']}").json()

    keys = ("status", "checked", "contracts", "issued", "total")
    assert [halfway[key] for key in keys] == ["running", 2, 5, 2, "100.00"]
    assert [done[key] for key in keys] == ["done", 5, 5, 5, "250.00"]
    assert [event.total for event in published(InvoiceIssued)] == [50] * 5


def test_a_dry_run_counts_and_changes_nothing(api):
    add_many(api, 2)
    add_many(api, 1, first=3, invoicing="monthly", from_="2026-09-01")

    said = command("--until", "2026-10-01", "--dry-run")

    assert "would issue 2 invoices for EUR 100.00" in said
    assert "Held CT-3: The import readings" in said
    assert not Invoice.objects.exists()
    assert not queries.holds().exists()
    assert "issued 2 invoices" in command("--until", "2026-10-01")


def test_a_day_in_the_future_bills_only_what_is_due_today_and_says_so(api):
    add_many(api, 1)

    run = bill(api, "2062-10-01")

    assert (run["issued"], run["until"]) == (1, "2026-10-06")
    assert "2062-10-01 is still to come" in run["notes"][0]


def test_the_schedule_starts_one_run_a_day_once_it_is_switched_on(api, clock):
    tasks.start_scheduled_bill_run()
    operations.set_schedule(enabled=True, at=time(13))
    tasks.start_scheduled_bill_run()
    assert not BillRun.objects.exists()

    for hours in (2, 2, 24):
        clock.advance(timedelta(hours=hours))
        tasks.start_scheduled_bill_run()

    assert [run.until.day for run in BillRun.objects.order_by("pk")] == [6, 7]


def test_a_run_whose_connection_dies_midway_is_finished_later(api, settings, clock, monkeypatch):
    settings.KESTREL_BILL_BATCH = 2
    add_many(api, 4)
    run = api.post("/bill-runs", {"until": "2026-10-01"}, expect=202).json()
    next(operations.work_on(queries.bill_run(run["id"])))

    def die(*events):
        connection.cursor().execute("SELECT pg_terminate_backend(pg_backend_pid())")

    with monkeypatch.context() as patch, pytest.raises(Exception, match="connection"):  # noqa: PT012
        patch.setattr(issuing, "publish", die)
        list(operations.work_on(queries.bill_run(run["id"])))
    connection.close()
    assert Invoice.objects.count() == 2
    assert not drain_quietly(only=["command.run_billing_batch"]).errors

    assert api.get(f"/bill-runs/{run['id']}").json()["issued"] == 4
    assert list(Invoice.objects.values_list("pk", flat=True)) == [1, 2, 3, 4]
    assert list(queries.audit()) == []


def test_a_rollback_leaves_no_gap_in_the_numbers(api):
    one, other = add_many(api, 100), add_many(api, 100, first=101)

    def fail_once():
        bill_inline(one[:50])
        with transaction.atomic():
            bill_inline([one[50]])
            transaction.set_rollback(True)
        bill_inline(one[51:])

    at_once(fail_once, lambda: [bill_inline(other[n : n + 20]) for n in range(0, 100, 20)])

    numbers = list(Invoice.objects.values_list("number", flat=True))
    assert numbers == [f"INV-{n:07}" for n in range(1, 200)]


def test_two_runs_and_an_ending_at_once_bill_each_day_once(api):
    add_many(api, 1, invoicing="monthly", from_="2026-07-01", to="2026-09-15")
    send_days(api, "2026-07-01", "2026-10-01")
    ending = standing_endings(["CT-1"])["CT-1"]

    *_, final = at_once(
        lambda: bill_inline(["CT-1"]),
        lambda: bill_inline(["CT-1"]),
        lambda: operations.issue_final_invoice(ending, now=timezone.now()),
    )

    assert [(each["kind"], each["from"], each["to"]) for each in invoices(api)] == [
        ("settlement", "2026-07-01", "2026-08-01"),
        ("settlement", "2026-08-01", "2026-09-01"),
        ("final", "2026-09-01", "2026-09-15"),
    ]
    assert final.number == invoices(api)[-1]["number"]
    with pytest.raises(IntegrityError, match="no_day_billed_twice"):
        BilledDays.objects.create(
            ean=forms.EAN, contract_id="CT-1", starts_on="2026-09-14", ends_on="2026-09-20"
        )


@pytest.mark.parametrize(
    "statement", ["UPDATE billing_invoice SET lines = '[]'", "DELETE FROM billing_invoice"]
)
def test_the_database_keeps_an_invoice_as_it_is(api, statement):
    bill_inline(add_many(api, 1))

    with pytest.raises((InternalError, ProgrammingError), match="Cannot update or delete"):
        connection.cursor().execute(statement)


def test_a_batch_takes_as_many_statements_for_twenty_contracts_as_for_two(api):
    counts = []
    for first, count in [(1, 2), (10, 20)]:
        ids = add_many(api, count, first=first, invoicing="monthly", from_="2026-09-30")
        start = "2026-09-30T00:00:00+02:00"
        eans = map(forms.ean_of, range(first, first + count))
        api.post("/readings", [{"ean": e, "intervalStart": start, "kwh": [1] * 96} for e in eans])
        with CaptureQueriesContext(connection) as statements:
            assert bill_inline(ids).issued == count
        counts.append(len(statements))

    assert counts[0] == counts[1]


def test_a_batch_that_is_read_in_parts_bills_each_its_own_readings(api, monkeypatch):
    monkeypatch.setattr(measuring, "MONTHS_PER_READ", 2)
    days = ["2026-08-31", "2026-09-29", "2026-09-30", "2026-09-29", "2026-09-30"]
    ids = []
    for n, day in enumerate(days, 1):
        ids += add_many(api, 1, first=n, invoicing="monthly", from_=day)
        send_days(api, day, "2026-10-01", f"0.{n}", ean=forms.ean_of(n))

    assert bill_inline(ids).held == []

    found = [(x.contract_id, x.statement.volumes.imported * 10 / 96) for x in Invoice.objects.all()]
    assert found == [("CT-1", 1), ("CT-1", 30), ("CT-2", 4), ("CT-3", 3), ("CT-4", 8), ("CT-5", 5)]
