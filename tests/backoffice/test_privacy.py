import csv
import io
import json
from zipfile import ZipFile

import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import call_command
from django.db import connection

from apps.contracts import queries as contracts
from apps.portal.operations import create_login
from kestrel.backoffice.models import ComparedBill
from tests.support.billing import bill, invoices
from tests.support.bus import drain
from tests.support.contracts import IBAN
from tests.support.files import lines, post_file

PAGE = "/admin/contracts/customer/C-1/"


def tables_that_hold(text):
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT FROM "{table}" t WHERE t::text ILIKE %s', [f"%{text}%"])
            if cursor.rowcount:
                yield table


def test_an_export_has_all_of_one_customer_and_nothing_of_anybody_else(billed, api):
    archive = ZipFile(io.BytesIO(api.get("/customers/C-1/export", expect=200).getvalue()))

    data = json.loads(archive.read("data.json"))
    assert data["contracts.customer"][0]["email"] == "c1@example.com"
    assert data["contracts.mandate"][0]["iban"] == IBAN
    assert data["billing.invoice"][0]["number"] == "INV-0000001"
    assert data["ledger.posting"]
    assert data["mail"]
    assert b"C-2" not in archive.read("data.json")
    assert archive.read("invoices/INV-0000001.pdf").startswith(b"%PDF")
    usage = list(csv.DictReader(io.StringIO(archive.read("usage/CT-1-intervals.csv").decode())))
    assert usage[0]["interval_start"] == "2026-09-01T00:00:00+02:00"  # not August's occupant
    assert len(usage) == 32 * 96


def test_the_command_writes_the_export(billed, tmp_path):
    call_command("privacy", "export", "C-2", tmp_path / "out.zip", stdout=io.StringIO())

    with ZipFile(tmp_path / "out.zip") as archive:
        assert b"B. Neighbour" in archive.read("data.json")


def refusal(api):
    return api.post("/customers/C-1/anonymise", expect=409).json()["detail"]


def leave(api):
    api.post("/contracts/CT-1/end", {"on": "2026-10-03", "reason": "Zoë emigrates"}, expect=200)


def test_only_a_former_customer_who_is_paid_up_can_be_anonymised(billed, api):
    assert "has not ended" in refusal(api)
    leave(api)
    assert "no final invoice yet" in refusal(api)
    bill(api, "2026-10-03")
    assert "settle it first" in refusal(api)


@pytest.fixture
def former(billed, api, staff):
    create_login(contracts.customer("C-1"), "a long password")
    staff.post(f"{PAGE}do/invite/", {"_confirmed": "1"})
    leave(api)
    bill(api, "2026-10-03")
    drain()
    owed = api.get("/customers/C-1/balance").json()["balance"]
    form = {"amount": owed, "reason": "Goodwill", "_confirmed": "1"}
    staff.post("/admin/collection/debtor/C-1/do/goodwill/", form)


def test_anonymising_leaves_their_details_on_the_invoices_alone(former, api, staff):
    before = invoices(api)

    assert staff.post(f"{PAGE}do/anonymise/", {"_confirmed": "1"}).status_code == 302

    assert list(tables_that_hold("c1@example.com")) == []
    assert set(tables_that_hold("Zoë")) | set(tables_that_hold(IBAN)) <= {"billing_invoice"}
    assert invoices(api) == before
    api.get(f"/invoices/{before[0]['number']}/pdf", expect=200)
    call_command("audit", stdout=io.StringIO())


def test_their_bills_in_a_shadow_run_are_exported_and_erased(former, api):
    bills = [f"CT-{n},2026-09-01,2026-10-01,12.34" for n in (1, 2)]
    post_file(api, "/comparisons", lines("contract,from,to,total", *bills))
    archive = ZipFile(io.BytesIO(api.get("/customers/C-1/export", expect=200).getvalue()))

    api.post("/customers/C-1/anonymise", expect=204)

    assert [x["theirs"] for x in json.loads(archive.read("data.json"))["shadow runs"]] == ["12.34"]
    assert ComparedBill.objects.get().contract == "CT-2"


def test_a_former_name_is_erased_from_the_staff_log_too(former, api, staff):
    selection = {"action": "invite_all", "_selected_action": ["C-1", "C-2"], "_confirmed": "1"}
    staff.post("/admin/contracts/customer/", selection)
    assert LogEntry.objects.filter(object_id=None, object_repr__contains="Zoë").exists()
    api.patch("/customers/C-1", {"name": "Z. Married"}, expect=200)

    api.post("/customers/C-1/anonymise", expect=204)

    assert "django_admin_log" not in tables_that_hold("Zoë")
