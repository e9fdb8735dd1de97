"""Small files, written in the test that needs them."""

import io
import zipfile
from pathlib import Path

import openpyxl
from django.core.files.uploadedfile import SimpleUploadedFile

from kestrel.core.uploads import Upload
from tests.support.contracts import ean_of

INPUTS = Path(__file__).parents[1] / "metering/files/inputs"


def lines(*rows):
    return "".join(f"{row}\n" for row in rows).encode()


def workbook(**sheets):
    """Each keyword is a sheet's name, with its rows."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    """`files` gives the content by name."""
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def as_upload(content, name="file.csv"):
    return Upload(name, io.BytesIO(content))


def as_form_file(content, name="file.csv"):
    return SimpleUploadedFile(name, content)


def post_file(api, path, content, *, expect=200, **options):
    """As the raw body, with the content type that curl gives it."""
    curl = "application/x-www-form-urlencoded"
    return api.post(path, content, content_type=curl, expect=expect, **options).json()


def ten_years_apart(meters):
    """A few bytes that fill 350,000 quarter-hours for each meter."""
    days = [("2015-01-01", 1), ("2025-01-01", 30_000)]
    rows = [f"{ean_of(number)},{day},{total}" for number in range(meters) for day, total in days]
    return lines("ean,read_at,import", *rows)
