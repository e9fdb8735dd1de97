import io
import shutil
import tempfile

import pytest
from lxml import html
from pypdf import PdfReader

from apps.billing.models import StoredPdf
from tests.support.billing import add_supplier, bill, invoices
from tests.support.brand import logo, save_brand
from tests.support.bus import drain
from tests.support.contracts import add_household
from tests.support.pdfs import pdf_of, text_of


@pytest.fixture
def issued(api):
    add_supplier(api)
    for number in (1, 2, 3):
        customer = {
            "name": f"<b>Piet</b> {number}",
            "language": "nl",
            "iban": ...,
            "mandateSignedOn": ...,
        }
        add_household(api, number, customer=customer, from_="2026-10-01", instalment="70.00")
    bill(api, "2026-10-01")
    return [each for number in (1, 2, 3) for each in invoices(api, f"CT-{number}")]


def images_in(pdf):
    return len(PdfReader(io.BytesIO(pdf)).pages[0].images)


def test_an_invoice_and_its_mail_have_the_brand(issued, staff, inbox):
    save_brand(staff, name='Zon, "& Zo"', new_logo=logo())
    drain()

    [mail] = [each for each in inbox.messages if each["To"] == "c1@example.com"]
    text, page = (mail.get_body([kind]).get_content() for kind in ("plain", "html"))
    [pdf] = [each.get_content() for each in mail.iter_attachments()]
    assert [each.display_name for each in mail["From"].addresses] == ['Zon, "& Zo"']
    assert mail["Subject"].endswith('van Zon, "& Zo"')
    assert "Privacyverklaring: https://zonnig.example/privacy" in text
    shown = html.fromstring(page)
    assert "<b>Piet</b> 1" in shown.text_content()
    assert "/brand/" in shown.find(".//img").get("src")
    assert "#ffd21f" in shown.xpath("//a[contains(@href, '/pay/')]/@style")[0]
    assert images_in(pdf) == 1
    for words in ['Zon, "& Zo"', "Sample Energy", "Privacyverklaring: zonnig.example/privacy"]:
        assert words in text_of(pdf)


def test_without_a_brand_mail_is_plain_text(issued, inbox):
    drain()

    assert [each.get_body(["html"]) for each in inbox.messages] == [None] * 3


def test_a_pdf_stays_as_it_was_and_a_new_logo_is_stored_once(api, issued, staff):
    before = pdf_of(api, issued[0])
    save_brand(staff, new_logo=logo())
    after = [pdf_of(api, each) for each in issued]

    assert after[0] == before
    assert [*map(images_in, after)] == [0, 1, 1]
    assert len(StoredPdf.objects.latest("pk").content) < 4000


def test_layouts_that_were_cleared_from_the_temporary_folder_come_back(
    api, issued, staff, override, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    override({})
    save_brand(staff, new_logo=logo())
    pdf_of(api, issued[0])

    [folder] = tmp_path.glob("kestrel-*")
    shutil.rmtree(folder)

    assert images_in(pdf_of(api, issued[1])) == 1
