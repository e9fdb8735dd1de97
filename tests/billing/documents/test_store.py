import hashlib
import io
import json
import tempfile
from collections import defaultdict
from pathlib import Path
from zipfile import ZipFile

import msgspec
import pytest
import typst
from django.db import DatabaseError, transaction
from pypdf import PdfReader

from apps.billing import tasks
from apps.billing.documents import drawing, layouts
from apps.billing.documents.streams import inflated
from apps.billing.models import Invoice, StoredPdf
from apps.billing.models.fields import StructField
from tests.support.billing import add_supplier, bill, credit, invoices
from tests.support.bus import drain
from tests.support.contracts import add_household
from tests.support.database import at_once
from tests.support.pdfs import pdf_of, text_of
from tests.support.portal import logged_in
from tests.support.staff import staff_client

# Invoices of the demo, each with the checksum of the PDF that was drawn before there was a store.
EARLIER = Path(__file__).with_name("first_layout.jsonl").read_text("utf-8").splitlines()


@pytest.fixture
def instalments(api):
    add_supplier(api)
    for number, name in [(1, "Zoë Jansen"), (2, "Piet Kuiper")]:
        customer = {"name": name, "language": "en"}
        add_household(
            api, number, customer=customer, from_="2026-10-01", instalment=f"{number}7.00"
        )
    bill(api, "2026-10-01")
    return [*invoices(api), *invoices(api, "CT-2")]


def upgrade_typst(monkeypatch):
    monkeypatch.setattr(typst, "compile", lambda *_, **__: pytest.fail("It was drawn again."))


def test_the_pdf_that_was_mailed_is_served_everywhere_after_an_upgrade(
    api, instalments, inbox, monkeypatch
):
    drain()
    mailed = {
        x.get_filename(): x.get_content() for m in inbox.messages for x in m.iter_attachments()
    }
    upgrade_typst(monkeypatch)

    for customer, invoice in zip(["C-1", "C-2"], instalments, strict=True):
        number = invoice["number"]
        page = f"/admin/billing/invoice/{Invoice.objects.get(number=number).pk}/"
        export = ZipFile(io.BytesIO(api.get(f"/customers/{customer}/export").getvalue()))
        assert {
            pdf_of(api, invoice),
            logged_in(customer).get(f"/invoices/{number}/pdf/").content,
            staff_client("Billing").post(f"{page}do/pdf/").content,
            export.read(f"invoices/{number}.pdf"),
        } == {mailed[f"{number}.pdf"]}


def test_invoices_drawn_together_each_keep_to_their_own(instalments, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(layouts, "_free_desks", defaultdict(list))
    both = list(Invoice.objects.order_by("pk"))

    drawn = at_once(*[lambda: [drawing.draw(each) for each in both * 3]] * 4)

    assert all(each == drawn[0][:2] * 3 for each in drawn)
    for invoice, other, pdf in zip(both, both[::-1], drawn[0], strict=False):
        assert PdfReader(io.BytesIO(pdf)).metadata.title.endswith(invoice.number)
        assert f"{invoice.number} 1 / 1" in text_of(pdf)
        assert other.number not in text_of(pdf)
    assert {path.suffix for path in tmp_path.glob("kestrel-layouts-*/*")} == {".typ"}


def test_a_bill_run_draws_nothing(instalments):
    assert not StoredPdf.objects.exists()


def test_a_similar_invoice_takes_a_few_kilobytes_and_shows_only_its_own_customer(api, instalments):
    _, second = (text_of(pdf_of(api, each)) for each in instalments)

    assert len(StoredPdf.objects.get(base__isnull=False).content) < 4000
    assert "Piet Kuiper" in second
    assert "Jansen" not in second


def test_the_database_keeps_a_stored_pdf_as_it_is(api, instalments):
    pdf_of(api, instalments[0])

    for change in (lambda rows: rows.update(content=b""), lambda rows: rows.delete()):
        with pytest.raises(DatabaseError), transaction.atomic():
            change(StoredPdf.objects.all())


def test_inflating_keeps_the_text_and_leaves_images_compressed():
    pixels = 'image(bytes((9,) * 30000), format: (encoding: "rgb8", width: 100, height: 100))'
    pdf = inflated(typst.compile(f"A logo #{pixels}".encode()))

    assert text_of(pdf) == "A logo"
    assert pdf.count(b"/FlateDecode") == pdf.count(b"/Subtype/Image") == 1


@pytest.mark.parametrize("sample", [*map(json.loads, EARLIER)], ids=lambda x: x["row"]["number"])
def test_the_first_layout_still_gives_the_bytes_that_were_mailed(sample):
    """If a new Typst fails this, installations must have stored their earlier PDFs before it."""
    invoice = Invoice(credits=sample["credits"] and Invoice(number=sample["credits"]))
    for name, value in sample["row"].items():
        field = Invoice._meta.get_field(name)
        if isinstance(field, StructField):
            setattr(invoice, name, field.decoder.decode(msgspec.json.encode(value)))
        else:
            setattr(
                invoice, name, field.to_python(f"{value:.2f}" if type(value) is float else value)
            )

    assert hashlib.sha256(drawing.draw_in_first_layout(invoice)).hexdigest() == sample["sha256"]


def test_invoices_from_before_the_store_are_stored_in_the_first_layout(
    api, instalments, monkeypatch
):
    earlier = list(Invoice.objects.all())
    StoredPdf.objects.bulk_create(StoredPdf(invoice=each) for each in earlier)
    as_mailed = {each.number: drawing.draw_in_first_layout(each) for each in earlier}

    assert pdf_of(api, instalments[0]) == as_mailed[instalments[0]["number"]]
    assert "Costs at 21% VAT" in text_of(pdf_of(api, credit(api, instalments[0])))
    tasks.store_earlier_pdfs()
    upgrade_typst(monkeypatch)

    assert {each["number"]: pdf_of(api, each) for each in instalments} == as_mailed
