"""The print queue."""

from io import BytesIO

import pytest
from django.utils import timezone
from pypdf import PdfReader

from apps.contracts.models import Customer
from apps.desk import queries
from kestrel.mail.models import Mail
from kestrel.mail.operations import send_template
from tests.support.bank import entry
from tests.support.billing import bill, invoices
from tests.support.bus import drain
from tests.support.contracts import add_customer, add_household
from tests.support.desk import ADMINISTRATOR, in_days, mark_posted, path, print_all, wait
from tests.support.forms import OpenForm
from tests.support.ledger import book
from tests.support.staff import staff_client

MM = 72 / 25.4


@pytest.fixture
def reminded(late, api):
    Customer.objects.update(email="")
    api.post("/customers/C-1/reminders", expect=201)
    drain()


def waiting():
    drain()
    return sorted(x.key.split(":")[0] for x in queries.letters_to_post(timezone.localdate()))


def act_on_all(staff, action):
    ids = [str(each.pk) for each in queries.letters_to_post(timezone.localdate())]
    form = {"action": action, "_selected_action": ids, "_confirmed": "1"}
    return staff.post("/admin/desk/letter/", form)


def test_a_reminder_states_and_counts_14_days_from_its_posting(reminded, api, bank, clock):
    wait(clock, 5)
    bank.report(entry("100.00", text="N-1001", on=in_days(0)))
    run, [page] = print_all(staff := staff_client(), post_on=in_days(1))
    assert "Please transfer €200.00 by 26 October 2026" in page
    assert "/pay/" not in page
    assert path(api)["steps"][0]["doneOn"] is None

    wait(clock, 3)
    assert mark_posted(staff, run, on=in_days(1)).status_code == 200
    assert mark_posted(staff, run, on=in_days(-1)).status_code == 302
    first = path(api)["steps"][0]
    assert (first["doneOn"], first["allowsUntil"]) == ("2026-10-13", "2026-10-27")
    assert "Kerkstraat 12" in first["evidence"][0]["text"]
    assert "has been posted" in mark_posted(staff, run).text


def test_only_what_was_printed_is_marked_and_a_canceled_run_waits_again(reminded, api, staff):
    run, _ = print_all(staff)
    assert waiting() == []
    OpenForm(staff, f"{run}do/cancel/").send()
    assert waiting() == ["reminder"]
    run, _ = print_all(staff)
    api.post("/customers/C-1/arrears/offers", {"terms": 2, "by": "desk"}, expect=201)
    mark_posted(staff, run)
    assert waiting() == ["offer"]


def test_a_reminder_leaves_the_queue_when_it_no_longer_holds(reminded, api):
    api.post("/customers/C-1/payment-plans", {"terms": 2, "firstDueOn": in_days(9)}, expect=201)
    assert waiting() == ["plan"]


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("arrears/offers", {"terms": 2, "by": "desk"}),
        ("payment-plans", {"terms": 2, "firstDueOn": "2026-11-01"}),
    ],
)
def test_a_letter_about_a_paid_debt_is_not_printed_for_another(reminded, api, bank, route, body):
    api.post(f"/customers/C-1/{route}", body, expect=201)
    bank.report(entry("300.00", text="N-1001", on=in_days(0)))
    book("N-1002", "80.00", on="2026-09-02")
    assert waiting() == []


def test_a_withdrawn_offer_is_not_printed(reminded, api):
    made = api.post("/customers/C-1/arrears/offers", {"terms": 2, "by": "desk"}, expect=201).json()
    api.post(f"/arrears-steps/{made['id']}/withdraw", expect=200)
    assert waiting() == ["reminder"]


def test_the_notice_of_a_return_waits_as_long_as_its_own_invoice_is_open(api, bank, payer):
    book("N-1001", "30.00")
    file = bank.collect()
    book("N-1002", "45.00")
    Customer.objects.update(email="")
    bank.report(entry("30.00", batch=file.id))
    bank.report(entry("-30.00", end_to_end_id=file.end_to_end_ids[0], returned="AM04"))
    assert waiting() == ["return"]
    bank.report(entry("30.00", text="N-1001"))
    assert waiting() == []


def test_a_run_is_not_printed_once_a_debt_in_it_is_paid(reminded, bank, staff):
    run, _ = print_all(staff, post_on=in_days(3))
    bank.report(entry("300.00", text="N-1001", on=in_days(0)))
    assert "no longer holds" in staff.get(f"{run}do/pdf/", follow=True).text
    mark_posted(staff, run, on=in_days(0))
    assert staff.get(f"{run}do/pdf/").content.startswith(b"%PDF")


def test_a_waiting_letter_follows_whoever_gets_the_post(late, api, staff):
    Customer.objects.update(email="")
    api.post("/customers/C-1/arrears/offers", {"terms": 2, "by": "desk"}, expect=201)
    api.put("/customers/C-1/administrator", ADMINISTRATOR | {"email": None}, expect=200)
    assert "Your reference: D-77" in Mail.objects.get(key__startswith="offer:").body
    api.send("DELETE", "/customers/C-1/administrator", b"", expect=200)
    _, [page] = print_all(staff)
    assert ("Dear A. Example" in page, "Bewind" in page) == (True, False)


def test_a_refused_mail_is_not_sent_again_to_a_former_administrator(late, api):
    api.put("/customers/C-1/administrator", ADMINISTRATOR, expect=200)
    api.post("/customers/C-1/reminders", expect=201)
    drain()
    Mail.objects.update(status="failed")
    api.send("DELETE", "/customers/C-1/administrator", b"", expect=200)
    assert Mail.objects.get(key__startswith="reminder:").to == Customer.objects.get().email
    assert waiting() == ["reminder"]


def test_mail_about_readings_stays_the_customers_own_on_paper_too(late, api, staff):
    api.put("/customers/C-1/administrator", ADMINISTRATOR, expect=200)
    customer = Customer.objects.get()
    context = dict.fromkeys(["connections", "is_past", "occasion", "reminds"], "")
    context["day"] = timezone.localdate()
    about = {"customer": customer, "context": context, "personal": True}
    send_template("reading_wanted", key="reading_wanted:1", **about)
    refused = Mail.objects.filter(key="reading_wanted:1")
    refused.update(status="failed")
    act_on_all(staff, "mail_instead")
    assert refused.get().to == customer.email
    refused.update(status="failed")
    _, [page] = print_all(staff)
    assert ("Kerkstraat 12" in page, "Bewind" in page) == (True, False)


def test_a_letter_has_its_invoice_behind_it_each_on_a_sheet_of_its_own(api, bank, staff):
    add_household(api, from_="2026-10-01", instalment="80.00", customer={"language": "en"})
    api.put("/customers/C-1/administrator", ADMINISTRATOR | {"email": None}, expect=200)
    bill(api, "2026-10-01")
    number = invoices(api)[0]["number"]
    _, pages = print_all(staff, both_sides="on")
    assert pages[1::2] == ["", "", ""]
    assert "Sample Bewind Postbus 99" in pages[2]
    assert f"Enclosed: {number}" in pages[2]
    assert number in pages[4]


def test_the_address_alone_is_in_the_window_and_text_stays_text(reminded, staff):
    name = "#panic() *W* $x$ <a> " + "Wide " * 15
    Customer.objects.update(name=name)
    run, [page] = print_all(staff)
    assert f"Dear {name}".strip() in page
    seen = []

    def note(text, matrix, *_):
        x, y = matrix[4] / MM, 297 - matrix[5] / MM
        if text.strip() and 45 < y < 95 and x < 130:
            seen.append((text.split()[0], round(x) == 25 and 57 < y < 85))

    PdfReader(BytesIO(staff.get(f"{run}do/pdf/").content)).pages[0].extract_text(visitor_text=note)
    assert seen == [("#panic()", True), ("Kerkstraat", True), ("1011", True)]


def test_a_letter_without_an_address_waits_for_one(api, bank, staff):
    add_customer(api, email="", mandateSignedOn=...)
    book("N-1001", "30.00", on="2026-09-01")
    api.post("/customers/C-1/reminders", expect=201)
    assert "give the customer a postal address" in staff.get("/admin/desk/letter/").text
    form = OpenForm(staff, "/admin/desk/letter/do/print_all/")
    assert "No letter is waiting that has a postal address" in form.comes_back().text


def test_a_refused_mail_goes_to_the_mended_address(late, api, staff):
    api.post("/customers/C-1/reminders", expect=201)
    Mail.objects.update(status="failed")
    api.patch("/customers/C-1", {"email": "right@example.com"}, expect=200)
    act_on_all(staff, "mail_instead")
    assert (waiting(), Mail.objects.get().to) == ([], "right@example.com")


def test_news_may_be_left_unsent_but_not_a_notice(reminded, api, bank, staff):
    api.post("/customers/C-1/bank-account", {"iban": "NL02ABNA0123456789"}, expect=200)
    Customer.objects.get().mandates.update(ended_on=in_days(0))
    assert waiting() == ["bank-account", "reminder"]
    assert "has to go out" in act_on_all(staff, "leave_unsent").text
    bank.report(entry("300.00", text="N-1001", on=in_days(0)))
    act_on_all(staff, "leave_unsent")
    assert waiting() == []
