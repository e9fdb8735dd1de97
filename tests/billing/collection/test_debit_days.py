import pytest

from apps.billing.models import Invoice
from apps.contracts.models import Customer
from kestrel.mail.models import Mail
from tests.support.billing import bill
from tests.support.bus import drain
from tests.support.contracts import add_customer, add_household
from tests.support.forms import OpenForm
from tests.support.pdfs import pdf_of
from tests.support.pdfs import text_of as text_in
from tests.support.portal import logged_in, text_of


def billed(api, **customer):
    add_household(api, customer={"language": "en", **customer}, from_="2026-10-01", instalment="50")
    bill(api, "2026-10-01")
    return Invoice.objects.get()


@pytest.mark.parametrize(
    ("day", "due"),
    [(None, "2026-10-20"), (20, "2026-10-20"), (19, "2026-11-19"), (25, "2026-10-26")],
)
def test_an_invoice_is_due_on_the_first_such_bank_day_that_leaves_notice(api, bank, day, due):
    assert str(billed(api, debitDay=day).due_on) == due


def test_the_invoice_and_its_mail_state_the_day_and_nothing_is_debited_before_it(api, bank):
    number = billed(api, debitDay=25).number
    drain()
    assert "26 October 2026" in Mail.objects.get(key=f"invoice:{number}").body
    assert "26 October 2026" in text_in(pdf_of(api, {"number": number}))
    api.patch("/customers/C-1", {"debitDay": 1}, expect=200)
    api.post("/collections", {"collectOn": "2026-10-23"}, expect=409)
    assert bank.collect("2026-10-25").texts("ReqdColltnDt") == ["2026-10-26"]


def test_who_pays_by_transfer_keeps_the_usual_term(api, bank):
    assert str(billed(api, debitDay=5, mandateSignedOn=...).due_on) == "2026-10-20"


def test_a_customer_chooses_the_day_in_the_portal_and_drops_it_again(api, bank):
    add_customer(api, language="en")
    client = logged_in()
    client.post("/account/debit-day/", {"day": "25"})
    assert "On day 25 of the month" in text_of(client.get("/account/"))
    assert api.patch("/customers/C-1", {"name": "B"}, expect=200).json()["debitDay"] == 25
    assert client.post("/account/debit-day/", {"day": "31"}).status_code == 200
    api.patch("/customers/C-1", {"debitDay": 29}, expect=422)
    client.post("/account/debit-day/", {"day": ""})
    assert Customer.objects.get().debit_day is None


def test_staff_set_the_day_and_anonymising_forgets_it(api, staff):
    add_customer(api)
    OpenForm(staff, "/admin/contracts/customer/C-1/change/").send(debit_day="27")
    assert Customer.objects.get().debit_day == 27
    api.post("/customers/C-1/anonymise", expect=204)
    assert Customer.objects.get().debit_day is None
