"""Phone numbers, the chamber of commerce, and an administrator."""

from io import BytesIO
from zipfile import ZipFile

import pytest
from django.contrib.admin.models import LogEntry
from django.utils import timezone

from apps.contracts.models import Customer
from apps.contracts.schemas import clean_phone
from apps.portal.operations import invite
from kestrel.backoffice.privacy.anonymising import anonymise
from kestrel.core import notation
from kestrel.mail.models import Mail
from tests.support.bank import entry
from tests.support.contracts import add_customer, address
from tests.support.desk import ADMINISTRATOR, in_days, mark_posted, print_all
from tests.support.files import lines
from tests.support.forms import OpenForm
from tests.support.ledger import balance, book
from tests.support.portal import logged_in, text_of

THEIR_IBAN = "NL44RABO0123456789"


def appoint(api, expect=200, **more):
    return api.put("/customers/C-1/administrator", ADMINISTRATOR | more, expect=expect).json()


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("06 1234 5678", "06-12345678"),
        ("612345678", "06-12345678"),
        ("+31 (0)20-123 45 67", "020-1234567"),
        ("0031 513 123456", "0513-123456"),
        ("0032 2 123 45 67", "+3221234567"),
        ("0800-1234", "08001234"),
    ],
)
def test_a_phone_number_is_read_however_it_is_written(typed, shown):
    assert notation.phone(clean_phone(typed)) == shown
    assert clean_phone(shown) == clean_phone(typed)


@pytest.mark.parametrize(
    "slip",
    [
        {"phone": "06-1234567"},
        {"phone": "+31 6 123"},
        {"otherPhone": "-"},
        {"chamberOfCommerce": "1"},
    ],
)
def test_a_slip_is_refused(api, slip):
    add_customer(api)
    api.patch("/customers/C-1", slip, expect=422)


def test_staff_find_a_customer_by_any_of_them(api, staff):
    details = {"otherPhone": "+31612345678", "chamberOfCommerce": "01234567"}
    add_customer(api, administrator=ADMINISTRATOR, **details)
    add_customer(api, id="C-2")
    assert api.get("/customers/C-1").json()["administrator"] == ADMINISTRATOR
    for text in ("06-1234 5678", "01234567", "bewind", "d-77", "020 1234567"):
        for page in ("/admin/search/", "/admin/contracts/customer/"):
            found = staff.get(page, {"q": text}).text
            assert ("C-1" in found, "C-2" in found) == (True, False), (page, text)


def test_an_administrator_gets_the_post_but_not_the_login(api, bank, payer):
    own = Customer.objects.get().email
    assert appoint(api, iban=THEIR_IBAN)["mandateReference"] is None
    book("N-1001", "30.00", on="2026-09-01")
    api.post("/customers/C-1/reminders", expect=201)
    invite(Customer.objects.get())
    sent = {mail.key.split(":")[0]: mail for mail in Mail.objects.all()}
    assert {key: mail.to for key, mail in sent.items()} == {
        "administrator": ADMINISTRATOR["email"],
        "reminder": ADMINISTRATOR["email"],
        "invitation": own,
    }
    assert "(C-1). Your reference: D-77." in sent["reminder"].body
    bank.report(entry("30.00", iban=THEIR_IBAN, on=in_days(0)))
    assert balance(api) == "0.00"

    api.send("DELETE", "/customers/C-1/administrator", b"", expect=200)
    assert Customer.objects.get().post_email == own


def test_their_mandate_is_made_once_and_debited(api, bank, payer):
    appoint(api, expect=422, mandateSignedOn=in_days(0))
    first, again = (appoint(api, iban=THEIR_IBAN, mandateSignedOn=in_days(0)) for _ in range(2))
    assert first == again == appoint(api)
    assert Mail.objects.filter(key__startswith="administrator:").count() == 1
    book("N-1001", "30.00")
    assert bank.collect().texts("DbtrAcct/Id/IBAN") == [THEIR_IBAN]


def test_the_portal_changes_phones_and_leaves_the_account_to_the_administrator(api, payer):
    appoint(api)
    client = logged_in()
    form = OpenForm(client, "/account/phones/")
    assert "not a phone number" in form.comes_back(phone="12").text
    page = text_of(client.get(form.send(phone="06 12345678").url))
    assert "06-12345678" in page
    assert "Sample Bewind" in page
    assert "Change your bank account" not in page
    assert client.get("/account/bank/").url == "/account/"


def test_a_takeover_brings_them(api):
    theirs = ",".join(f"administrator_{x}" for x in ("name", *address()))
    table = lines(
        f"customer,name,phone,chamber_of_commerce,{theirs}",
        "C-1,Sample,612345678,1234567,Sample Bewind,Postbus,99,1011 AB,Amsterdam",
    )
    api.post("/takeovers", table, content_type="text/csv", expect=200)
    customer = api.get("/customers/C-1", expect=200).json()
    assert (customer["phone"], customer["chamberOfCommerce"]) == ("+31612345678", "01234567")
    assert customer["administrator"]["address"] == ADMINISTRATOR["address"]


def test_all_of_it_is_exported_and_then_erased(api, bank, staff):
    details = {"phone": "0612345678", "chamberOfCommerce": "01234567", "address": address()}
    add_customer(api, mandateSignedOn=..., **details)
    book("N-1001", "30.00", on="2026-09-01")
    theirs = {"name": "Secret office", "reference": "Secret file", **address("Secret street")}
    OpenForm(staff, "/admin/contracts/customer/C-1/do/appoint/").send(**theirs)
    OpenForm(staff, "/admin/desk/note/add/?customer=C-1").send(text="Secret call")
    OpenForm(staff, "/admin/desk/arrears/C-1/do/record/").send(evidence="Secret visit")
    OpenForm(staff, "/admin/desk/arrears/C-1/do/protect/").send(evidence="Secret illness")
    mark_posted(staff, print_all(staff)[0])
    bank.report(entry("30.00", text="N-1001", on=in_days(0)))

    def exported():
        archive = ZipFile(BytesIO(api.get("/customers/C-1/export", expect=200).getvalue()))
        return archive.read("data.json").decode()

    secrets = [f"Secret {x}" for x in ("office", "file", "street", "call", "visit", "illness")]
    secrets += ["+31612345678", "01234567", "desk.envelope"]
    before = exported()
    assert [each for each in secrets if each not in before] == []
    anonymise("C-1", now=timezone.now())
    after = exported() + str([*LogEntry.objects.values()])
    assert [each for each in secrets if each in after] == []
