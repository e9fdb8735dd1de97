"""The API, the command and the admin, and the limits that they share."""

import io

import pytest
from django.core.management import CommandError, call_command

from apps.metering.files.models import MeterFile
from apps.metering.operations import store_readings
from tests.support.api import Api
from tests.support.contracts import EAN, add_household, ean_of
from tests.support.database import in_thread
from tests.support.files import as_form_file, lines, post_file
from tests.support.metering import stored
from tests.support.staff import staff_client

DAY = "2026-10-01"
FILE = lines("interval_start,kwh", f"{DAY} 00:00,0.25", f"{DAY} 00:15,0.5")
ADMIN = "/admin/meter_files/meterfile/"


@pytest.mark.parametrize("headers", [{}, {"Idempotency-Key": "k"}])
def test_a_file_comes_as_a_form_field_or_as_the_body(api, headers):
    form = {"file": as_form_file(FILE)}

    answer = api.client.post(f"/api/v1/imports?ean={EAN}", form, headers=headers).json()
    raw = post_file(api, f"/imports?ean={ean_of(2)}", FILE, headers=dict.fromkeys(headers, "other"))

    assert (answer["accepted"], raw["accepted"]) == (2, 2)


def test_a_dry_run_answers_the_same_and_stores_nothing(api):
    assert post_file(api, f"/imports?ean={EAN}&dryRun=true", FILE)["accepted"] == 2
    assert stored(DAY).missing.all()


@pytest.mark.parametrize(
    ("query", "content", "cause"),
    [
        ("", FILE, "has no EAN in it"),
        ("?ean=12", FILE, "18 digits"),
        (f"?ean={EAN}", lines("interval_start,kwh"), "no readings below its header"),
        (f"?ean={EAN}", lines("when,kwh", "x,1"), "are 'when', 'kwh'. To be read as Kestrel"),
        (f"?ean={EAN}", FILE + b"2006-10-01 00:00,1", "Row 4 is of 2006"),
        (f"?ean={EAN}", lines("read_at,export_normal", f"{DAY},1"), "no column for the other"),
        (f"?ean={EAN}", b"", "empty"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_used_is_refused_whole(api, query, content, cause):
    assert cause in post_file(api, f"/imports{query}", content, expect=422)["detail"]
    assert stored(DAY).missing.all()


def test_a_file_past_the_size_limit_is_refused(api, settings):
    settings.KESTREL_MAX_FILE_MB = 1

    answer = post_file(api, "/imports", FILE + b"\n" * 2**20, expect=413)

    assert "larger than 1 MB" in answer["detail"]


def test_a_file_that_is_wrong_throughout_gets_a_short_answer(api):
    content = lines("interval_start,kwh", *["never,1"] * 1500)

    answer = post_file(api, f"/imports?ean={EAN}", content, expect=422)

    assert len(answer["rejected"]) == 1000
    assert answer["warnings"][-1]["detail"] == "500 more were rejected than are listed."


def test_a_token_for_one_ean_uploads_for_no_other(api):
    meter = Api("upload", eans=[EAN])
    mixed = lines("ean,interval_start,kwh", f"{EAN},{DAY},1", f"{ean_of(2)},{DAY},1")

    post_file(meter, f"/imports?ean={ean_of(2)}", FILE, expect=403)
    post_file(meter, f"/telegrams?ean={EAN}&gasEan={ean_of(2)}", FILE, expect=403)
    [rejection] = post_file(meter, "/imports", mixed, expect=207)["rejected"]

    assert (rejection["index"], rejection["code"]) == (3, "foreign_ean")
    assert stored(DAY, ean=ean_of(2)).missing.all()


def test_the_command_goes_on_after_a_bad_file_and_delivers_without_a_worker(api, tmp_path):
    add_household(api)
    (tmp_path / "good.csv").write_bytes(FILE)
    files, said = [tmp_path / "absent.csv", tmp_path / "good.csv"], io.StringIO()

    with pytest.raises(CommandError, match=r"absent\.csv cannot be read"):
        call_command("import", *files, "--ean", EAN, stdout=said)

    assert "(Kestrel intervals): 2 accepted" in said.getvalue()
    assert "2026-10-01 00:00 to 2026-10-01 00:30; 0.750 kWh import" in said.getvalue()
    assert api.get("/status").json()["pending"] == 0


def test_staff_see_a_preview_before_anything_is_stored(api):
    staff = staff_client("Metering")
    file = as_form_file(FILE + b"<b>soon</b>,1\n", "<i>october.csv")

    page = staff.post(
        f"{ADMIN}do/upload/", {"file": file, "ean": EAN, "_confirmed": 1}, follow=True
    )

    assert "0.750 kWh import" in page.text
    assert "Row 4: interval_start: &#x27;&lt;b&gt;soon" in page.text
    assert stored(DAY).missing.all()

    accept = f"{ADMIN}{MeterFile.objects.get().pk}/do/accept/"
    page = staff.post(accept, {"_confirmed": 1}, follow=True)

    assert "2 accepted, 0 duplicates, 0 corrected, 0 ignored, 1 rejected" in page.text
    assert (stored(DAY).values.sum(), MeterFile.objects.get().waiting) == (750, None)


def test_the_upload_page_shows_a_refusal_and_is_closed_to_support(staff):
    form = {"file": as_form_file(FILE), "_confirmed": 1}

    assert "has no EAN in it" in staff.post(f"{ADMIN}do/upload/", form).text
    assert staff_client("Support").get(f"{ADMIN}do/upload/").status_code == 403


def test_a_key_replays_an_import_and_is_taken_while_it_runs(api, monkeypatch):
    def send(**options):
        return api.post(f"/imports?ean={EAN}", FILE, headers={"Idempotency-Key": "k"}, **options)

    def store_and_send_again(*arguments, **options):
        in_thread(lambda: send(expect=409)).result(30)
        return store_readings(*arguments, **options)

    monkeypatch.setattr("apps.metering.files.batches.store_readings", store_and_send_again)
    first, again = send(expect=200), send(expect=200)

    assert (first.json()["accepted"], again["Idempotent-Replayed"]) == (2, "true")
    assert again.json() == first.json()


def test_a_file_that_fills_too_many_quarter_hours_stores_nothing(api, settings):
    settings.KESTREL_MAX_INTERVALS = 10
    days = [f"2026-10-0{day},1,P1D" for day in (1, 3, 5)]

    answer = post_file(
        api, f"/imports?ean={EAN}", lines("interval_start,kwh,resolution", *days), expect=413
    )

    assert "more than 200 quarter-hours" in answer["detail"]
    assert stored(DAY).missing.all()
    assert not MeterFile.objects.exists()
