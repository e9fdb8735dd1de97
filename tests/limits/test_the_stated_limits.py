import re

import pytest
from django.test import Client

from kestrel.core import limits
from tests.support.files import as_form_file, workbook
from tests.support.processes import ROOT

METER_FILES = "/admin/meter_files/meterfile/"


def test_the_table_in_the_manual_has_every_limit_and_no_other():
    page = (ROOT / "docs/reference/limits.md").read_text("utf-8")
    stated = re.findall(r"\| ([\d,]+) \| (?:`(\w+)`[^|]*)?\| 4\d\d", page)
    names = {"DATA_UPLOAD_MAX_MEMORY_SIZE": "KESTREL_MAX_BODY_MB"}
    declared = [
        (
            f"{each.most // each.unit:,}",
            re.sub("^DATA_.*", "", names.get(each.setting, each.setting)),
        )
        for each in vars(limits).values()
        if isinstance(each, limits.Limit)
    ]

    assert sorted(stated) == sorted(declared)


@pytest.mark.parametrize(
    "form", [{"email": "a" * limits.MB}, {"email": ["a"] * 1001}], ids=["size", "fields"]
)
def test_a_customer_reads_the_limit_of_a_form_in_their_own_language(db, form):
    client = Client(enforce_csrf_checks=True, headers={"Accept-Language": "nl"})
    client.cookies["csrftoken"] = "a" * 32

    page = client.post("/login/", form)

    assert page.status_code == 413
    assert "hoogstens 1 MB" in page.text


def test_only_staff_send_files_and_only_up_to_the_limit(staff, settings):
    settings.KESTREL_MAX_FILE_MB = 3

    def send(client, megabytes):
        return client.post(METER_FILES, {"file": as_form_file(bytes(megabytes * limits.MB))})

    assert "Only staff who are logged in" in send(Client(), 2).text
    assert send(staff, 2).status_code < 400
    assert "The file is larger than 3 MB" in send(staff, 3).text


@pytest.mark.system
def test_the_start_page_warns_of_a_disk_that_is_nearly_full(small_disk, staff, monkeypatch):
    disk = small_disk(200)
    monkeypatch.setattr("tempfile.tempdir", str(disk.path))
    assert "nearly full" not in staff.get("/admin/").text

    disk.fill(leave_mb=18)

    assert "The disk of temporary files is nearly full: 18 MB is free." in staff.get("/admin/").text


def test_the_workbooks_of_one_takeover_share_the_limits_of_one(api, settings):
    settings.KESTREL_MAX_WORKBOOK_MB = 1
    book = workbook(Notes=[[str(row) * 30_000] for row in range(10)])

    def errors(copies):
        files = [as_form_file(book, f"{number}.xlsx") for number in range(copies)]
        return api.client.post("/api/v1/takeovers", {"file": files}).text

    assert str(limits.ZIP_BYTES) not in errors(2)
    assert str(limits.ZIP_BYTES) in errors(4)
