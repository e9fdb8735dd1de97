import io

from pypdf import PdfReader


def text_of(pdf):
    pages = PdfReader(io.BytesIO(pdf), strict=True).pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())


def pdf_of(api, invoice):
    response = api.get(f"/invoices/{invoice['number']}/pdf", expect=200)
    assert response["Content-Type"] == "application/pdf"
    return response.content
