import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db.models import Sum

from apps.billing.collection import queries
from apps.billing.collection.models import BankLine, BankStatement, Order
from apps.billing.ledger.models import Entry, Posting, Role
from apps.contracts.models import Mandate
from tests.support.bank import detail, entry, notification, statement, status_report
from tests.support.billing import SUPPLIER
from tests.support.contracts import add_customer
from tests.support.files import zipped
from tests.support.ledger import balance, book, faults, open_amounts

SAVINGS = "NL44RABO0123456789"


@pytest.fixture(autouse=True)
def two_invoices(api, bank, payer):
    add_customer(api, id="C-2", name="B. Ekster", iban="NL20INGB0001234567")
    book("N-1001", "113.18")
    book("N-1002", "40.00", customer="C-2")
    yield
    assert faults() == []


def total(role):
    return str(Posting.objects.filter(role=role).aggregate(sum=Sum("amount", default=0))["sum"])


def statuses():
    return list(Order.objects.order_by("batch__created_at", "pk").values_list("status", flat=True))


def reverse(api, index=-1, expect=200):
    id = api.get("/bank-statements").json()["items"][index]["id"]
    return api.post(f"/bank-statements/{id}/reverse", {"reason": "Wrong file"}, expect=expect)


def test_amounts_may_be_padded_with_zeros(api, bank):
    xml = statement(entry("87.71", text="N-1001")).replace(">87.71", ">000000000000087.71")
    assert (bank.upload(xml)["credit"], balance(api)) == ("87.71", "25.47")


@pytest.mark.parametrize("version", ["02", "04", "08"])
def test_a_notification_books_a_payment_but_starts_no_reminders(api, bank, version):
    outcome = bank.upload(notification(entry("13.18", text="N-1001"), version=version))
    assert (outcome["warnings"], balance(api), queries.known_until()) == ([], "100.00", None)


def test_a_zip_is_booked_in_the_order_of_its_days_and_what_else_it_holds_is_named(api, bank):
    first = statement(entry("13.18", on="2026-10-01", text="N-1001"), opening="0.00")
    second = statement(entry("-13.18", text="N-1001", returned="MS03"), opening="13.18")
    outcome = bank.upload(zipped({"a.xml": second.encode(), "b": first.encode(), "c.pdf": b"%PDF"}))
    assert (outcome["matched"], open_amounts(api)) == (2, {"N-1001": "113.18"})
    assert outcome["warnings"] == ["c.pdf is no XML file, and was left out."]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (statement(entry("7.25")).replace(">7.25<", ">7,25<"), "b.xml in the zip: Line"),
        (statement(entry("7.25"))[:-20], "b.xml in the zip: The file is not well-formed"),
        (statement(entry("7.25"), account=SAVINGS), f"{SAVINGS}, which is not one of the supp"),
        (status_report(""), "names no file"),
        (status_report("F", orders={"": "AM04"}), "no OrgnlEndToEndId"),
    ],
    ids=lambda text: text[:20],
)
def test_one_bad_file_in_a_zip_books_nothing(api, bank, bad, cause):
    good = statement(entry("13.18", text="N-1001"))
    refusal = bank.upload(zipped({"a.xml": good.encode(), "b.xml": bad.encode()}), expect=422)
    assert cause in refusal["detail"]
    assert (balance(api), BankStatement.objects.count()) == ("113.18", 0)


def test_statements_are_taken_of_the_accounts_that_the_supplier_lists(api, bank):
    xml = statement(entry("13.18", text="N-1001"), account=SAVINGS)
    assert bank.upload(xml, expect=422)["code"] == "not_own_account"
    api.post("/bank-accounts", {"number": "NL02ABNA0123456780"}, expect=422)
    api.post("/bank-accounts", {"number": "nl44 rabo 0123 4567 89"}, expect=201)
    assert bank.upload(xml)["matched"] == 1
    api.send("DELETE", f"/bank-accounts/{SAVINGS}", b"", expect=409)
    reverse(api)
    api.send("DELETE", f"/bank-accounts/{SAVINGS}", b"", expect=204)
    bank.upload(xml, expect=422)


def test_a_former_account_of_the_invoices_stays_the_suppliers_own(api, bank):
    bank.report(entry("1.00"))
    api.put("/supplier", SUPPLIER | {"iban": SAVINGS}, expect=200)
    assert bank.report(entry("2.00"))["entries"] == 1


def test_a_preview_says_what_would_be_booked_and_books_nothing(api, bank, staff, tmp_path, capsys):
    xml = statement(entry("40.00", text="N-1002"), entry("5.00", text="Unknown"))
    entries = Entry.objects.count()

    seen = api.post("/bank-statements/preview", xml, content_type="text/xml", expect=200).json()
    (tmp_path / "day.xml").write_text(xml)
    call_command("statements", "--preview", tmp_path / "day.xml")
    form = {"file": SimpleUploadedFile("day.xml", xml.encode()), "_preview": "1"}
    page = staff.post("/admin/collection/bankstatement/do/upload/", form)

    assert [each["customerName"] for each in seen["transactions"]] == [None, "B. Ekster"]
    for said in (capsys.readouterr().out, page.text):
        assert "40.00 N-1002 → By invoice number: B. Ekster (C-2)" in said
    assert (Entry.objects.count(), BankStatement.objects.count()) == (entries, 0)
    assert bank.upload(xml).items() <= seen.items()


def test_a_reversed_statement_leaves_the_books_as_they_were_and_can_be_loaded_again(api, bank):
    file = bank.collect()
    xml = statement(
        entry("153.18", batch=file.id),
        entry("-115.68", end_to_end_id=file.end_to_end_ids[0], returned="AC04"),
        entry("10.00", text="N-1002"),
        entry("-9.00", text="Fee"),
        entry("3.00", text="Unknown"),
    )
    first = bank.upload(xml)
    fee = BankLine.objects.get(text="Fee")
    api.post(f"/bank-transactions/{fee.pk}/set-aside", {"reason": "Fee"}, expect=200)

    reverse(api)

    roles = [Role.BANK, Role.UNMATCHED, Role.OTHER_BANK, Role.BANK_CHARGES, Role.TAKEN_OVER]
    assert {total(role) for role in roles} == {"0.00"}
    assert open_amounts(api) | open_amounts(api, "C-2") == {"N-1001": "113.18", "N-1002": "40.00"}
    assert (statuses(), queries.known_until(), faults()) == (["pending"] * 2, None, [])
    assert not Mandate.objects.exclude(ended_on=None)
    reverse(api, expect=409)
    assert bank.upload(xml) == first
    assert (balance(api), balance(api, "C-2")) == ("113.18", "-10.00")


def test_a_reversal_keeps_what_another_statement_shows(api, bank):
    one, two = entry("1.00", on="2026-10-01", text="N-1001"), entry("2.00", text="N-1001")
    bank.upload(statement(one, two))
    bank.upload(statement(two, opening="1001.00"))
    reverse(api, 0)
    assert (balance(api), faults()) == ("111.18", [])
    reverse(api, 1)
    assert balance(api) == "113.18"


def test_a_reversed_return_leaves_the_debit_paid(api, bank):
    file = bank.collect()
    bank.report(entry("153.18", batch=file.id))
    bank.report(
        entry("-113.18", on="2026-10-21", end_to_end_id=file.end_to_end_ids[0], returned="AM04")
    )
    reverse(api)
    assert (open_amounts(api), statuses()) == ({}, ["paid", "paid"])


def test_a_batch_is_reversed_and_loaded_again_after_its_return_was_debited_anew(api, bank):
    file = bank.collect()
    returned = entry("-113.18", end_to_end_id=file.end_to_end_ids[0], returned="AM04")
    xml = statement(entry("153.18", batch=file.id), returned)
    bank.upload(xml)
    bank.collect()
    reverse(api)
    assert bank.upload(xml)["matched"] == 2
    assert sorted(statuses()) == ["paid", "pending", "returned"]
    assert open_amounts(api) == {"N-1001": "113.18"}


def test_a_reversed_refund_is_at_the_bank_again_and_not_paid_twice(api, bank):
    bank.report(entry("120.00", text="N-1001"))
    bank.report(entry("-6.82", on="2026-10-21", batch=bank.refund("C-1").id))
    reverse(api)
    assert (balance(api), statuses()) == ("-6.82", ["pending"])
    api.post("/refunds", {"customers": ["C-1"]}, expect=409)


def test_staff_list_an_account_and_reverse_a_statement(api, bank, staff):
    staff.post(
        "/admin/collection/bankaccount/do/list_account/", {"number": SAVINGS, "_confirmed": 1}
    )
    bank.upload(statement(entry("13.18", text="N-1001"), account=SAVINGS))
    path = f"/admin/collection/bankstatement/{BankStatement.objects.get().pk}/do/reverse_it/"
    assert "€13.18 that came in" in staff.post(path, {"reason": "Wrong", "_preview": 1}).text
    staff.post(path, {"reason": "Wrong", "_confirmed": 1})
    assert balance(api) == "113.18"


@pytest.mark.parametrize("told", ["by id", "by invoice", "in the details", "to staff"])
def test_what_a_bank_adds_to_a_return_is_a_bank_charge(api, bank, told):
    file = bank.collect()
    named = {"end_to_end_id": file.end_to_end_ids[0], "returned": "AM04"}
    returned = {
        "by id": entry("-115.68", **named),
        "by invoice": entry("-115.68", text="Invoice N-1001", returned="AM04"),
        "in the details": entry("-115.68", details=[detail("-113.18", **named)]),
        "to staff": entry("-115.68", returned="AM04"),
    }[told]
    bank.report(entry("153.18", batch=file.id), returned)
    for line in queries.unmatched_lines() if told == "to staff" else ():
        api.post(f"/bank-transactions/{line.pk}/assign", {"customer": "C-1", "invoice": "N-1001"})
    assert (open_amounts(api), total(Role.BANK_CHARGES)) == ({"N-1001": "113.18"}, "2.50")
    assert bank.upload(notification(returned))["duplicates"] == 1
    assert not queries.unmatched_lines()


def test_what_a_bank_keeps_of_a_returned_refund_is_a_bank_charge(api, bank):
    bank.report(entry("143.18", text="N-1001"))
    file = bank.refund("C-1")
    back = entry("27.50", end_to_end_id=file.end_to_end_ids[0], returned="AC04")
    bank.report(entry("-30.00", batch=file.id), back)
    assert (balance(api), total(Role.BANK_CHARGES)) == ("-30.00", "2.50")


def test_a_return_far_above_its_debit_waits_for_staff(api, bank):
    file = bank.collect()
    returned = entry(
        "-1131.80", end_to_end_id=file.end_to_end_ids[0], text="N-1001", returned="AM04"
    )
    assert bank.report(entry("153.18", batch=file.id), returned)["unmatched"] == 1
    assert balance(api) == "0.00"


def test_a_second_payment_of_one_debit_waits_for_staff(api, bank):
    paid = {"end_to_end_id": bank.collect().end_to_end_ids[0], "text": "Invoice N-1001"}
    assert bank.report(entry("113.18", **paid), entry("113.18", **paid))["unmatched"] == 1
    assert balance(api) == "0.00"


@pytest.mark.parametrize("version", ["03", "10"])
@pytest.mark.parametrize("level", ["file", "batch"])
def test_a_rejected_file_frees_its_debits_and_blames_no_customer(bank, level, version):
    xml = status_report(bank.collect().id, version=version, **{level: "AC01"})
    outcome = bank.upload(xml)
    assert (outcome["rejected"], "rejected all of" in outcome["warnings"][0]) == (2, True)
    assert bank.collect().amounts == ["113.18", "40.00"]
    assert (bank.upload(xml)["rejected"], statuses().count("pending")) == (0, 2)


def test_a_rejected_debit_is_freed_and_its_batch_is_booked_without_it(api, bank):
    file = bank.collect()
    report = status_report(file.id, orders={file.end_to_end_ids[0]: "AC04"})
    xml = statement(entry("40.00", batch=file.id))
    outcome = bank.upload(zipped({"a.xml": xml.encode(), "b.xml": report.encode()}))
    assert (outcome["rejected"], statuses()) == (1, ["canceled", "paid"])
    assert "AC04" in Mandate.objects.get(customer="C-1").end_reason


def test_a_rejected_debit_may_still_be_booked_and_returned(api, bank):
    file = bank.collect()
    bank.upload(status_report(file.id, orders={file.end_to_end_ids[0]: "AM04"}))
    returned = entry("-113.18", end_to_end_id=file.end_to_end_ids[0], returned="AM04")
    assert bank.report(entry("153.18", batch=file.id), returned)["matched"] == 2
    assert open_amounts(api) == {"N-1001": "113.18"}


def test_a_rejected_refund_can_be_approved_again(bank):
    bank.report(entry("120.00", text="N-1001"))
    file = bank.refund("C-1")
    bank.upload(status_report(file.id, orders={file.end_to_end_ids[0]: "MS03"}))
    assert bank.refund("C-1").amounts == ["6.82"]


@pytest.mark.parametrize("code", ["DU01", "AM05"])
def test_a_file_that_was_rejected_as_a_second_copy_stays_at_the_bank(api, bank, code):
    outcome = bank.upload(status_report(bank.collect().id, file=code))
    assert ("already" in outcome["warnings"][0], statuses()) == (True, ["pending"] * 2)


def test_a_report_that_rejects_nothing_of_ours_changes_nothing(bank):
    file = bank.collect()
    assert "did not make" in bank.upload(status_report("SALARIES", file="FF01"))["warnings"][0]
    bank.upload(status_report(file.id).replace("PART", "ACCP"))
    assert statuses() == ["pending"] * 2


def test_staff_are_suggested_a_customer_and_see_the_name_before_and_after(api, bank, staff):
    xml = statement(entry("40.00", iban=SAVINGS, text="Energie"))
    bank.upload(xml.replace("<RltdPties>", "<RltdPties><Dbtr><Nm>Hr B EKSTER</Nm></Dbtr>"))
    path = f"/admin/collection/bankline/{BankLine.objects.get().pk}/do/assign/"

    assert "B. Ekster (C-2): the name is alike, this amount is open" in staff.get(path).text
    assert "Choose a customer" in staff.post(path, {"_confirmed": 1}).text
    before = staff.post(path, {"suggested": "C-2", "_preview": 1}).text
    assert "goes to B. Ekster (C-2), whose balance goes from €40.00 to €0.00" in before
    after = staff.post(path, {"suggested": "C-2", "_confirmed": 1}, follow=True).text
    assert "for B. Ekster (C-2)" in after
    assert api.get("/bank-transactions").json()["items"][0]["customerName"] == "B. Ekster"

    bank.upload(statement(entry("7.00", on="2026-10-21", iban=SAVINGS), opening="1040.00"))
    path = f"/admin/collection/bankline/{BankLine.objects.latest('pk').pk}/do/assign/"
    assert "(C-2): this account has paid for them" in staff.get(path).text


def test_the_preview_says_why_a_file_will_be_refused(staff):
    file = SimpleUploadedFile("day.xml", statement(entry("1.00"), account=SAVINGS).encode())
    page = staff.post("/admin/collection/bankstatement/do/upload/", {"file": file, "_preview": 1})
    assert f"It will be refused. The statement is of {SAVINGS}" in page.text
