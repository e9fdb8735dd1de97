import io

import openpyxl
import pytest
from django.core.management import call_command

from tests.support.contracts import EAN, ean_of
from tests.support.files import post_file
from tests.support.metering import registers, stored, upload, upload_registers

DAY = "2025-10-26"
PERIOD = {"from": DAY, "to": "2025-10-27"}
COPY = ean_of(2)


def export(api, **options):
    return api.get(f"/connections/{EAN}/export", PERIOD | options, expect=200).getvalue()


@pytest.mark.parametrize("format", ["csv", "xlsx"])
@pytest.mark.parametrize("unit", ["kwh", "m3"])
def test_exported_intervals_import_as_they_were(api, format, unit):
    upload(api, DAY, **{unit: [1.001, None] + [1.25] * 98})
    upload(api, f"{DAY}T00:15:00+02:00", **{unit: 1.5}, quality="estimated")

    file = export(api, format=format)

    post_file(api, f"/imports?ean={COPY}", file)
    assert list(stored(DAY, ean=COPY).values) == list(stored(DAY).values)
    assert list(stored(DAY, ean=COPY).qualities) == list(stored(DAY).qualities)
    assert post_file(api, "/imports", file)["duplicates"] == 100


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_exported_registers_import_as_they_were_and_run_no_formula(api, format):
    def reading(day, value):
        return registers(day, meter="=1+1", importNormal=value, importOffPeak=value, export=value)

    upload_registers(api, reading(DAY, 100), reading("2025-10-27", 104))

    file = export(api, content="registers", format=format)

    if format == "csv":
        assert b",'=1+1," in file
    else:
        assert openpyxl.load_workbook(io.BytesIO(file)).active["B2"].data_type == "s"
    assert post_file(api, "/imports", file)["duplicates"] == 2
    post_file(api, f"/imports?ean={COPY}", file)
    assert stored(DAY, ean=COPY, direction="export").values.sum() == 4000


def test_the_command_and_the_admin_write_the_same_file(api, staff):
    upload(api, DAY, 0.4)
    upload(api, DAY, 0.1, direction="export")
    form = {"first_day": DAY, "last_day": DAY, "content": "intervals", "format": "csv"}

    call_command("export", "--from", DAY, "--to", "2025-10-27", stdout=(said := io.StringIO()))
    page = staff.post(
        "/admin/meter_files/meterfile/do/export/", form | {"eans": EAN, "_confirmed": 1}
    )

    assert said.getvalue().splitlines() == [
        "ean,interval_start,direction,kwh,m3,quality",
        f"{EAN},2025-10-26T00:00:00+02:00,import,0.400,,measured",
        f"{EAN},2025-10-26T00:00:00+02:00,export,0.100,,measured",
    ]
    assert page.getvalue().decode() == said.getvalue()


def test_an_ean_without_readings_has_no_export(api):
    api.get(f"/connections/{EAN}/export", PERIOD, expect=404)
