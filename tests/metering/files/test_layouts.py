"""Layouts of one's own: by API, in the admin and from a plugin."""

import html
import io
import json
import re

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command

from apps.metering.files import layouts, operations
from apps.metering.files.models import SavedLayout
from tests.support.api import Api
from tests.support.browser import assert_usable
from tests.support.contracts import EAN, ean_of
from tests.support.files import as_form_file, lines, post_file, workbook
from tests.support.metering import stored
from tests.support.portal import PASSWORD
from tests.support.staff import staff_client

DAY = "2026-10-01"
COLUMNS = {"interval_start": "When", "import": "In"}
FILE = lines("When;In", f"{DAY} 00:15;0,25", f"{DAY} 00:30;0,5")
UNKNOWN = lines(
    "Export of your meter",
    "Tot;Soort;<b>Waarde;Opmerking",
    *(
        f"01/10/2026 {hour}:00;{word};{amount};<script>"
        for hour in range(1, 13)
        for word, amount in [("Af", "1.000"), ("Terug", 40 * hour)]
    ),
)


def save(api, columns=COLUMNS, *, expect=201, **fields):
    form = {"name": "Logger", "kind": "intervals", "columns": columns} | fields
    return api.post("/layouts", form, expect=expect).json()


def send(api, *rows, query="", expect=200):
    content = rows[0] if isinstance(rows[0], bytes) else lines(*rows)
    return post_file(api, f"/imports?ean={EAN}{query}", content, expect=expect)


def test_a_layout_is_saved_listed_changed_and_deleted(api):
    assert send(api, FILE, expect=422)["code"] == "unknown_layout"
    saved = save(api)
    url = f"/layouts/{saved['id']}"

    send(api, FILE)
    assert stored(DAY).values[:3].tolist() == [0, 250, 500]
    assert api.get("/layouts").json()["items"] == [saved] == [api.get(url).json()]

    api.put(url, saved | {"columns": {"interval_end": "When", "import": "In"}}, expect=200)
    assert send(api, FILE)["corrected"] == 1
    assert stored(DAY).values[:2].tolist() == [250, 500]

    api.send("DELETE", url, b"", expect=204)
    api.get(url, expect=404)
    send(api, FILE, expect=422)


@pytest.mark.parametrize(
    ("fields", "quarters"), [({}, [100] * 4 + [200] * 4), ({"resolution": "PT15M"}, [0, 0, 0, 400])]
)
def test_two_rows_give_the_length_unless_the_layout_states_it(api, fields, quarters):
    save(api, {"interval_end": "When", "import": "In"}, **fields)

    send(api, "When;In", f"{DAY} 01:00;0,4", f"{DAY} 02:00;0,8")

    assert stored(DAY).values[: len(quarters)].tolist() == quarters


def test_registers_with_a_time_column_a_unit_and_repeated_headings(api):
    columns = {"read_at": "Day", "read_time": "At", "import": "A+ #1", "export": "A- #2"}
    save(api, columns, kind="registers", unit="Wh")

    send(api, "Day,At,A+,A-", f"{DAY},00:00,1000,50", f"{DAY},00:15,1400,60")

    assert (stored(DAY).values[0], stored(DAY, direction="export").values[0]) == (400, 10)


@pytest.mark.parametrize(
    ("fields", "row", "day", "slot", "amount"),
    [
        ({"dateOrder": "month_first"}, "10/01/2026 00:00;1", DAY, 0, 1000),
        ({"dateOrder": "month_first"}, "10-01-2026 00:00;1", DAY, 0, 1000),
        ({"dateOrder": "day_first"}, "01/10/2026 00:00;1", DAY, 0, 1000),
        ({"decimalMark": "."}, f"{DAY} 00:00;1.250", DAY, 0, 1250),
        ({"decimalMark": ",", "unit": "Wh"}, f"{DAY} 00:00;1.250", DAY, 0, 1250),
        ({"repeatedHour": "summer_if_once"}, "2025-10-26 02:00;1", "2025-10-26", 8, 1000),
    ],
    ids=range(6),
)
def test_what_is_ambiguous_is_read_as_the_layout_says(api, fields, row, day, slot, amount):
    save(api, **fields)

    send(api, "When;In", row)

    assert stored(day).values[slot] == amount


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["01/10/2026 00:00;1"], "day or with the month"),
        ([f"{DAY} 00:00;1.250"], "decimals or thousands"),
        (["2025-10-26 02:00;1"], "occurred twice"),
        ([f"2025-10-26 {t};1" for t in ["02:00", "03:00", "01:45", "02:00", "03:15"]], "no order"),
        ([f"{DAY} 10:00-11:00;1"], "in an offset, or in a second time"),
    ],
    ids=range(5),
)
def test_what_a_layout_does_not_say_is_asked(api, rows, cause):
    save(api)

    assert cause in send(api, "When;In", *rows, expect=None)["rejected"][0]["detail"]


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ({"interval_start": "A", "start_time": "B", "end_time": "C"}, ";23:00;00:00"),
        ({"interval_start": "A", "start_time": "B", "end_time": "C"}, ";23;24"),
        ({"interval_start": "A", "start_time": "B"}, ";23:00-00:00;"),
        ({"interval_end": "A", "end_time": "B"}, ";23:00-00:00;"),
        ({"interval_end": "A", "end_time": "B"}, ";24;"),
        ({"interval_start": "A"}, " 23:00 - 24:00;;"),
        ({"interval_end": "A"}, " 23:00 \u2013 00:00;;"),
    ],
    ids=range(7),
)
def test_the_last_hour_of_a_day_in_its_spellings(api, columns, cells):
    save(api, columns | {"import": "In"}, resolution="PT1H")

    send(api, "A;B;C;In", f"{DAY}{cells};1")

    assert stored(DAY).values.tolist() == [0] * 92 + [250] * 4


def test_times_from_and_until_run_through_the_repeated_hour(api):
    columns = {"interval_start": "Day", "start_time": "From", "end_time": "To", "import": "In"}
    save(api, columns, repeatedHour="summer_if_once")
    hours = ["01:00;02:00;1", "02:00;02:00;2", "02:00;03:00;3", "03:00;04:00;4"]

    send(api, "Day;From;To;In", *(f"2025-10-26;{hour}" for hour in hours))

    assert stored("2025-10-26").values[4:20:4].tolist() == [250, 500, 750, 1000]


@pytest.mark.parametrize(
    ("columns", "rows", "rejected"),
    [
        ({"net": "A"}, ["0,5;", "-0,2;"], []),
        ({"import": "A", "export": "B"}, ["0,5;0", "0;-0,2", "0;3"], ["Row 4: B: 3 is positive."]),
    ],
    ids=["in one column", "in its own"],
)
def test_export_may_have_a_minus_sign(api, columns, rows, rejected):
    save(api, {"interval_start": "When"} | columns, exportIsNegative="export" in columns)
    timed = (f"{DAY} 00:{15 * n:02};{row}" for n, row in enumerate(rows))

    outcome = send(api, "When;A;B", *timed, expect=None)

    assert stored(DAY).values[:2].tolist() == [500, 0]
    assert stored(DAY, direction="export").values[:2].tolist() == [0, 200]
    assert [each["detail"] for each in outcome["rejected"]] == rejected


def test_a_heading_may_state_the_unit_and_the_zone(api):
    saved = save(api, {"interval_start": "Time (UTC)", "import": "Use [Wh]"})

    send(api, "Time (UTC),Use [Wh]", f"{DAY} 00:00,120")

    assert (saved["unit"], saved["zone"], stored(DAY).values[8]) == ("Wh", "UTC", 120)


def test_two_layouts_that_match_are_asked_about_unless_one_only_reads_more(api, tmp_path):
    save(api)
    save(api, COLUMNS | {"export": "Out"}, name="Wider")
    send(api, "When;In;Out", f"{DAY} 01:00;1;2")
    assert stored(DAY, direction="export").values[4] == 2000
    save(api, {"interval_end": "When", "import": "In"}, name="By its end")

    refusal = send(api, FILE, expect=422)
    (tmp_path / "f.csv").write_bytes(FILE)
    call_command("import", tmp_path / "f.csv", ean=EAN, layout="by its end", stdout=io.StringIO())

    assert "'By its end' and 'Logger'" in refusal["detail"]
    assert stored(DAY).values[:3].tolist() == [250, 500, 0]
    assert send(api, FILE, query="&layout=Logger")["corrected"] == 1
    assert send(api, FILE, query="&layout=Other", expect=422)["code"] == "no_such_layout"


@pytest.mark.parametrize(
    ("columns", "fields", "cause"),
    [
        ({"import": "In"}, {}, "interval_start or interval_end"),
        ({"interval_start": "When"}, {}, "must have values"),
        (COLUMNS | {"read_at": "At"}, {}, "not a column of intervals"),
        (COLUMNS | {"export": "in"}, {}, "same heading"),
        (COLUMNS | {"export": "--"}, {}, "needs a letter"),
        (COLUMNS | {"kwh": "Use"}, {}, "the same intervals"),
        (COLUMNS | {"export_normal": "Out"}, {}, "needs a column for export_off_peak"),
        (COLUMNS, {"zone": "../Mars"}, "time zone"),
        (COLUMNS | {"quality": "Q"}, {"words": {"quality": {"x": "fine"}}}, "means measured"),
    ],
    ids=range(9),
)
def test_a_layout_that_could_not_be_read_is_refused(api, columns, fields, cause):
    assert cause in str(save(api, columns, expect=422, **fields))


def test_a_name_is_taken_once_and_only_by_an_admin_token(api):
    save(api)

    save(api, name="logger", expect=409)
    save(api, name="Fluvius", expect=409)
    save(Api("upload"), name="Other", expect=403)


def test_a_plugin_declares_one(api, request):
    request.addfinalizer(lambda: layouts.DECLARED.pop("P"))
    columns = {"read_at": "Datum", "m3": "Stand"}
    operations.declare_layout(name="P", kind="registers", columns=columns, date_is_end_of_day=True)

    send(api, "Datum,Stand", "2026-09-30,10", f"{DAY},12")

    assert stored(DAY).values.sum() == 2000


def describe(staff, content, name="file.csv"):
    form = {"file": as_form_file(content, name), "ean": EAN, "_confirmed": 1}
    return staff.post("/admin/meter_files/meterfile/do/upload/", form)["Location"]


def words_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.text)).split())


def test_staff_are_asked_all_that_is_open_and_save_only_what_they_have_seen(db, clock):
    staff = staff_client("Metering")
    url = describe(staff, UNKNOWN)
    form = {"name": "Logger", "ean": EAN, "header_row": 2, "column_0": "intervals.interval_end"}
    form |= {"column_1": "intervals.direction", "column_2": "intervals.kwh"}
    answers = {"date_order": "day_first", "zone": "Europe/Amsterdam", "resolution": "PT1H"}
    answers |= {"unit": "Wh", "decimal_mark": ",", "direction_0": "import", "direction_1": "export"}

    asked = staff.post(url, form | {"_save": 1})
    shown = staff.post(url, form | answers | {"_save": 1})
    seen = {"_save": 1, "previewed": shown.context["previewed"]}
    changed = staff.post(url, form | answers | seen | {"zone": "UTC"})

    assert set(asked.context["form"].errors) == set(answers)
    assert "does not guess" not in asked.text
    assert "does not guess" in staff.post(url, form | answers | {"unit": ""}).text
    assert "<script>" not in asked.text
    assert "12.0 kWh import (exactly 12.000), at most 1.00 per hour" in words_of(shown)
    assert "3.1 kWh export (exactly 3.120)" in words_of(shown)
    assert "From 1 Oct 2026, 02:00" in words_of(changed)
    assert not SavedLayout.objects.exists()
    assert staff_client("Support").get(url).status_code == 403

    preview = staff.post(url, form | answers | seen)["Location"]
    assert stored(DAY).missing.all()
    staff.post(preview.replace("change/", "do/accept/"), {"_confirmed": 1})
    assert stored(DAY).values[:49].tolist() == [250] * 48 + [0]
    assert post_file(Api(), f"/imports?ean={ean_of(2)}", UNKNOWN)["accepted"] == 96


def test_registers_on_a_later_sheet_are_previewed_as_use_and_slips_are_named(staff):
    rows = [["Dag", "Stand", "Stand"], *([f"2026-10-0{n}", 100 + 5 * n, 7] for n in (1, 2, 3))]
    url = describe(staff, workbook(About=[["Made", "by", "a", "logger"]], Data=rows), "b.xlsx")
    form = {"name": "Fluvius", "ean": EAN, "sheet": "Data", "header_row": 1, "unit": "kWh"}
    form |= {"column_0": "registers.read_at", "date_is_end_of_day": "false"}
    right = form | {"column_1": "registers.import"}

    def page(data):
        return words_of(staff.post(url, data))

    assert "Choose the start or end" in page(form | {"column_1": "intervals.import"})
    assert "same meaning" in page(right | {"column_2": "registers.import"})
    assert "for “Reading: import, off-peak”" in page(form | {"column_1": "registers.import_normal"})
    assert "has no EAN" in page(right | {"ean": ""})
    assert "10.0 kWh import (exactly 10.000), at most 5.00 per day" in page(right)
    seen = {"_save": 1, "previewed": staff.post(url, right).context["previewed"]}
    assert "called 'Fluvius' already" in page(right | seen)


def test_staff_change_and_delete_a_saved_layout(api):
    staff, url = staff_client("Metering"), f"/admin/meter_files/savedlayout/{save(api)['id']}"

    def change(**more):
        definition = json.dumps({"kind": "intervals", "columns": COLUMNS} | more)
        return staff.post(f"{url}/change/", {"name": "Logger", "definition": definition})

    assert "Unit: Input should be" in change(unit="GJ").text
    change(unit="Wh")
    assert api.get("/layouts").json()["items"][0]["unit"] == "Wh"
    assert "In, When" in staff.get("/admin/meter_files/savedlayout/").text
    staff.post(f"{url}/delete/", {"post": "yes"})
    assert not SavedLayout.objects.exists()


@pytest.mark.system
@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_staff_map_a_file_in_a_browser(page, tmp_path):
    (file := tmp_path / "logger.csv").write_bytes(UNKNOWN)
    User.objects.create_superuser("staff", password=PASSWORD)
    page.goto("/admin/meter_files/meterfile/do/upload/")
    page.get_by_label("Username").fill("staff")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.locator("[type=file]").set_input_files(file)
    page.get_by_role("button", name="Upload and preview").click()

    def choose(answers):
        for label, answer in answers.items():
            page.get_by_label(label, exact=True).select_option(label=answer)
        page.get_by_role("button", name="Preview").click()
        page.wait_for_load_state()

    page.get_by_label("Name of the layout").fill("Logger")
    page.get_by_label("EAN", exact=True).fill(EAN)
    columns = ["End of the interval", "Direction", "Use: by the direction column"]
    choose(dict(zip(["Tot", "Soort", "<b>Waarde"], columns, strict=True)))
    page.get_by_text("What the file leaves open").wait_for()
    assert_usable(page)
    choose(
        {
            "Which day is 01/02?": "1 February",
            "In which zone are the times?": "Local time, Europe/Amsterdam",
            "How long is an interval?": "An hour",
            "The unit of electricity": "Wh",
            "What marks the decimals?": "A comma, as in 1.234,5",
            "What does “Af” mean?": "Import",
            "What does “Terug” mean?": "Export",
        }
    )
    page.get_by_role("img", name="kWh export per hour").wait_for()
    assert_usable(page)
    page.get_by_role("button", name="Save the layout").click()
    page.get_by_role("link", name="Import", exact=True).click()
    page.get_by_role("button", name="Import").click()

    page.get_by_text("96 accepted").first.wait_for()
    assert stored(DAY).values.sum() == 12_000
