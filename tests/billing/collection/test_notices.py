"""What customers are told, where, and what counts as having told them."""

from datetime import timedelta

import pytest

from apps.billing.collection import tasks
from apps.contracts.models import Customer
from kestrel.mail.models import Mail
from tests.support.bank import entry, statement, status_report
from tests.support.billing import bill, invoices
from tests.support.bus import drain
from tests.support.contracts import add_customer, add_household
from tests.support.desk import mark_posted, print_all
from tests.support.ledger import book
from tests.support.portal import document, logged_in, text_of
from tests.support.staff import staff_client

TRANSFER = "NL02 ABNA 0123 4567 89 (Sample Energy), stating N-1001."


def bounce(bank, code):
    book("N-1001", "30.00", on="2026-09-01")
    file = bank.collect("2026-10-07")
    returned = entry("-30.00", end_to_end_id=file.end_to_end_ids[0], returned=code, on="2026-10-07")
    bank.report(entry("30.00", batch=file.id, on="2026-10-07"), returned)


def told_everywhere(staff, words):
    pages = [logged_in().get("/invoices/"), staff.get("/admin/collection/debtor/C-1/change/")]
    return all(words in " ".join(document(page).text_content().split()) for page in pages)


def test_a_refused_debit_is_told_alike_in_mail_portal_and_admin(bank, payer, staff):
    bounce(bank, "MD06")
    words = (
        "The direct debit of €30.00 on 7 October 2026 did not go through: Taken back by the"
        " account holder (MD06). €30.00 of invoice N-1001 is still open."
        f" Please transfer €30.00 by 20 October 2026 to {TRANSFER}"
    )
    assert words in Mail.objects.get(key__startswith="return:").body
    assert told_everywhere(staff, words)


def test_the_pages_announce_another_debit_until_a_reminder_asks_for_a_transfer(
    api, bank, payer, staff
):
    bounce(bank, "AM04")
    words = (
        "We debit €30.00 from your account ending in 4300 on or after 7 October 2026."
        f" Or transfer it before that day to {TRANSFER}"
    )
    assert words in Mail.objects.get(key__startswith="return:").body
    assert told_everywhere(staff, words)

    api.post("/customers/C-1/reminders", expect=201)
    words = f"Please transfer €30.00 by 20 October 2026 to {TRANSFER}"
    assert words in Mail.objects.get(key__startswith="reminder:").body
    assert told_everywhere(staff, words)
    assert "by transfer, due 20 October" in text_of(logged_in().get("/invoices/"))


@pytest.mark.parametrize("code", ["MD06", "MS02", "SL01", "BE04"])
def test_a_refused_debit_is_not_tried_again_until_a_person_says_so(api, bank, payer, staff, code):
    bounce(bank, code)
    book("N-1002", "5.00", on="2026-09-01")
    assert bank.collect("2026-12-01").amounts == ["5.00"]
    assert "C-1" in staff.get("/admin/collection/debtor/?standing=refused").text

    api.post("/customers/C-1/allow-debits", {}, expect=200)
    assert bank.collect().amounts == ["30.00"]
    api.post("/customers/C-1/allow-debits", {}, expect=409)


def test_a_rejection_is_told_in_the_customers_language_and_stops_the_debit(api, bank):
    add_customer(api, language="nl")
    book("N-1001", "30.00")
    file = bank.collect()
    bank.upload(status_report(file.id, orders={file.end_to_end_ids[0]: "MS02"}))
    body = Mail.objects.get(key__startswith="return:").body
    assert "is niet gelukt: Geweigerd door de rekeninghouder (MS02)." in body
    api.post("/collections", {"collectOn": "2026-12-01"}, expect=409)


def test_an_invoices_page_says_what_was_paid_and_set_off_and_what_is_left(api, bank, staff):
    add_household(
        api,
        from_="2026-10-01",
        instalment="55.43",
        customer={"mandateSignedOn": ..., "language": "en"},
    )
    bill(api, "2026-10-01")
    number = invoices(api)[0]["number"]
    bank.report(entry("20.00", text=number, on="2026-10-06"))
    book("N-1001", "-5.00")

    assert "€30.43 to pay" in text_of(logged_in().get("/invoices/"))
    assert told_everywhere(staff, f"€30.43 of invoice {number} is still open. Please transfer")
    assert (
        "You paid €20.00 on 6 October 2026. €5.00 is set off against invoice N-1001."
        f" €30.43 of invoice {number} is still open."
    ) in text_of(logged_in().get(f"/invoices/{number}/"))


@pytest.mark.parametrize("email", ["", "bounces@example.com"])
def test_a_debit_waits_for_an_invoice_that_has_to_go_by_post(api, bank, staff, clock, email):
    add_household(api, from_="2026-10-01", instalment="80.00")
    Customer.objects.update(email=email)
    bill(api, "2026-10-01")
    drain()
    Mail.objects.exclude(to="").update(status=Mail.Status.FAILED)
    refused = api.post("/collections", {"collectOn": "2026-11-30"}, expect=409).json()
    assert "letters to post" in refused["detail"]

    run, pages = print_all(staff)
    assert [invoices(api)[0]["number"] in page for page in pages] == [True, True]
    clock.advance(timedelta(days=2))
    mark_posted(staff, run)
    api.post("/collections", {"collectOn": "2026-10-21"}, expect=409)
    assert bank.collect("2026-10-22").amounts == ["80.00"]


def test_only_a_reminder_that_was_posted_counts(api, bank, clock):
    add_household(api, customer={"mandateSignedOn": ..., "language": "en", "name": "A. #*Example"})
    Customer.objects.update(email="")
    book("N-1001", "30.00", on="2026-09-01")
    for _ in range(4):
        assert api.post("/customers/C-1/reminders", expect=201).json()["level"] == 1
        clock.advance(timedelta(days=15))

    staff = staff_client()
    run, [page] = print_all(staff)
    assert "A. #*Example Kerkstraat 12 1011 AB Amsterdam" in page
    assert TRANSFER in page
    mark_posted(staff, run)
    api.post("/customers/C-1/reminders", expect=409)
    clock.advance(timedelta(days=15))
    assert api.post("/customers/C-1/reminders", expect=201).json()["level"] == 2


def test_the_schedule_reminds_nobody_while_a_statement_is_missing(api, bank):
    add_customer(api, mandateSignedOn=...)
    book("N-1001", "30.00", on="2026-09-01")

    def reminded_after(amount, on, opening):
        bank.upload(statement(entry(amount, on=on), opening=opening))
        tasks.remind_who_is_late()
        drain()
        return Mail.objects.filter(key__startswith="reminder:").exists()

    assert not reminded_after("1.00", "2026-09-10", "0.00")
    assert not reminded_after("4.00", "2026-10-01", "3.00")
    assert reminded_after("2.00", "2026-09-20", "1.00")
