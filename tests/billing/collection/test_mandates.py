from datetime import date
from importlib import import_module
from importlib.resources import files

import pytest
from django.db import connection
from lxml import etree

from apps.billing.collection import tasks
from apps.billing.collection.models import Batch, Order
from apps.contracts.models import Mandate
from kestrel.mail.models import Mail
from tests.support.bank import entry, status_report
from tests.support.billing import SUPPLIER
from tests.support.contracts import IBAN, add_customer, add_household
from tests.support.ledger import book
from tests.support.portal import PASSWORD, logged_in, text_of

SAME_BANK, OTHER_BANK = "NL02ABNA0123456789", "NL20INGB0001234567"
SWISS, BRITISH, UNLISTED = (
    "CH5604835012345678009",
    "GB29NWBK60161331926819",
    "CH9300762011623852957",
)
UPGRADE = "apps.billing.collection.migrations.0004_amended_mandates"
OTHER_CREDITOR = "DE98ZZZ09999999999"


def debit(bank, *, paid=True):
    """Of a new invoice, and of whatever else is open."""
    book(f"N-{1001 + Batch.objects.count()}", "30.00")
    file = bank.collect()
    schema = etree.XMLSchema(file=str(files("sepaxml") / "schemas/pain.008.001.08.xsd"))
    schema.assertValid(file.root)
    if paid:
        bank.report(entry(file.texts("CtrlSum")[0], batch=file.id))
    return file


def amended(file):
    """The first debit's amendment: each value by its path."""
    mandate = file.root.find(".//{*}MndtRltdInf")
    details = mandate.find("{*}AmdmntInfDtls")
    assert mandate.findtext("{*}AmdmntInd") == (None if details is None else "true")
    leaves = [] if details is None else [each for each in details.iter() if not len(each)]
    path = etree.ElementTree(details).getelementpath if leaves else None
    namespace = f"{{{file.root.nsmap[None]}}}"
    return {path(each).replace(namespace, ""): each.text for each in leaves}


def move_to(api, iban, **more):
    return api.post("/customers/C-1/bank-account", {"iban": iban} | more, expect=200).json()


@pytest.mark.parametrize(
    ("iban", "told"),
    [
        (SAME_BANK, {"OrgnlDbtrAcct/Id/IBAN": IBAN}),
        (OTHER_BANK, {"OrgnlDbtrAcct/Id/Othr/Id": "SMNDA"}),
    ],
)
def test_a_new_account_amends_the_signed_mandate_until_a_debit_is_paid(
    api, bank, payer, iban, told
):
    first = debit(bank)
    move_to(api, iban)
    rejected = debit(bank, paid=False)
    bank.upload(status_report(rejected.id, orders={rejected.end_to_end_ids[0]: "AM04"}))
    second, third = debit(bank), debit(bank)

    assert [amended(file) for file in (first, rejected, second, third)] == [{}, told, told, {}]
    for tag in ("MndtId", "DtOfSgntr"):
        assert third.texts(tag) == first.texts(tag)
    assert third.texts("DbtrAcct/Id/IBAN") == [iban]


def test_an_account_that_is_changed_back_is_no_amendment_and_each_change_is_mailed(
    api, bank, payer
):
    for iban in (OTHER_BANK, OTHER_BANK, IBAN):
        move_to(api, iban)
    assert (Mail.objects.count(), amended(debit(bank))) == (2, {})


def test_a_newly_signed_mandate_is_no_amendment(api, bank, payer):
    first = debit(bank)
    move_to(api, OTHER_BANK, mandateSignedOn="2026-10-05")
    second = debit(bank)
    assert (second.texts("DtOfSgntr"), amended(second)) == (["2026-10-05"], {})
    assert second.texts("MndtId") != first.texts("MndtId")


def test_a_lapsed_mandate_is_not_amended_but_signed_anew(api, staff, payer):
    Mandate.objects.update(signed_on="2023-01-01")
    form = {"iban": OTHER_BANK, "_confirmed": "1"}
    page = staff.post("/admin/contracts/customer/C-1/do/change_bank_account/", form)
    assert "no mandate to amend" in page.text
    assert move_to(api, OTHER_BANK)["mandateSignedOn"] == "2026-10-06"


@pytest.mark.parametrize("code", ["AC04", "AG01", "MD01"])
def test_a_return_from_the_old_account_leaves_the_amended_mandate_alone(api, bank, payer, code):
    file = debit(bank)
    move_to(api, OTHER_BANK)
    bank.report(entry("-30.00", end_to_end_id=file.end_to_end_ids[0], returned=code))
    assert Mandate.objects.get().ended_on is None


def test_a_transfer_from_the_former_account_is_still_recognised(api, bank, payer):
    book("N-1001", "30.00")
    move_to(api, OTHER_BANK)
    assert bank.report(entry("30.00", iban=IBAN))["matched"] == 1


def test_another_creditor_id_name_and_reference_are_told_once(api, bank):
    add_customer(api, mandateReference="OLD-1")
    debit(bank)
    api.put("/supplier", SUPPLIER | {"creditorId": OTHER_CREDITOR, "name": "Merged"}, expect=200)
    for reference in ("NEW-1", "NEW-2"):
        api.patch("/customers/C-1/mandate", {"reference": reference}, expect=200)
    file = debit(bank)
    assert file.texts("MndtId") == ["NEW-2"]
    assert amended(file) == {
        "OrgnlMndtId": "OLD-1",
        "OrgnlCdtrSchmeId/Nm": SUPPLIER["name"],
        "OrgnlCdtrSchmeId/Id/PrvtId/Othr/Id": SUPPLIER["creditorId"],
        "OrgnlCdtrSchmeId/Id/PrvtId/Othr/SchmeNm/Prtry": "SEPA",
    }
    assert amended(debit(bank)) == {}


def test_a_mandate_that_was_taken_over_names_its_former_creditor(api, bank, reference):
    add_customer(
        api,
        mandateOriginalReference="2025/0004",
        mandateOriginalCreditorId=OTHER_CREDITOR,
        mandateOriginalCreditorName="Oud & Co",
    )
    file = debit(bank)
    etree.XMLSchema(file=reference / "data/schemas/pain.008.001.08.xsd").assertValid(file.root)
    assert list(amended(file).values()) == ["2025/0004", "Oud + Co", OTHER_CREDITOR, "SEPA"]
    assert amended(debit(bank)) == {}


def test_staff_amend_a_mandate(api, bank, payer, staff):
    form = {"reference": "NEW-1", "original_creditor_id": OTHER_CREDITOR, "_confirmed": "1"}
    former = Mandate.objects.get().reference
    staff.post("/admin/contracts/customer/C-1/do/amend_mandate/", form)
    assert list(amended(debit(bank)).values()) == [former, OTHER_CREDITOR, "SEPA"]


@pytest.mark.parametrize("bad", ["2025/0004/", "/2025", "20//25", "M_1", "9" * 36, " "])
def test_a_reference_that_a_bank_cannot_take_is_refused_where_it_is_entered(api, payer, bad):
    account = {"iban": OTHER_BANK, "mandateReference": bad}
    answers = [
        api.post("/customers", account | {"name": "A", "email": ""}, expect=422),
        api.post("/customers/C-1/bank-account", account, expect=422),
        api.patch("/customers/C-1/mandate", {"reference": bad}, expect=422),
    ]
    assert all("A bank cannot take" in answer.text for answer in answers)


def test_a_reference_that_another_mandate_has_is_refused(api, payer):
    add_customer(api, id="C-2", mandateReference="TAKEN")
    api.patch("/customers/C-1/mandate", {"reference": "TAKEN"}, expect=409)


@pytest.mark.parametrize(
    ("account", "bic"),
    [
        ({"iban": SWISS}, "UBSWCHZH80A"),
        ({"iban": BRITISH}, "NWBKGB2L"),
        ({"iban": UNLISTED, "bic": "poficHbe xxx"}, "POFICHBEXXX"),
    ],
)
def test_a_debtor_outside_the_eea_has_a_bic_and_a_structured_address(api, bank, account, bic):
    add_household(api, customer=account)
    file = debit(bank)
    address = file.root.find(".//{*}Dbtr/{*}PstlAdr")
    tags = [etree.QName(each).localname for each in address]
    assert (tags, address[-1].text) == (["StrtNm", "BldgNb", "PstCd", "TwnNm", "Ctry"], "NL")
    assert file.texts("DbtrAgt/FinInstnId/BICFI") == [bic]


def test_a_postal_address_abroad_is_given_and_none_within_the_eea(api, bank):
    address = {"street": "Bahnhofstraße", "number": "1", "postcode": "8001", "city": "Zürich"}
    add_customer(api, iban=SWISS, address=address)
    file = debit(bank)
    assert file.texts("TwnNm") + file.texts("Ctry") == ["Zurich", "CH"]
    move_to(api, IBAN)
    assert debit(bank).texts("PstlAdr") == []


def test_staff_are_asked_for_a_bic_that_is_not_known(api, bank, staff):
    add_household(api, customer={"iban": UNLISTED})
    page = f"/admin/collection/collection/{debit(bank, paid=False).id}/change/"
    assert "have no BIC" in staff.get(page).text
    change, form = "/admin/contracts/customer/C-1/do/change_bank_account/", {"_confirmed": "1"}
    assert "needs its BIC" in staff.post(change, form | {"iban": UNLISTED}).text
    staff.post(change, form | {"iban": UNLISTED, "bic": "POFICHBE"})
    assert api.get("/customers/C-1").json()["bic"] == "POFICHBE"


def test_a_supplier_without_a_bic_says_so_in_both_kinds_of_file(api, bank, payer):
    api.put("/supplier", SUPPLIER | {"bic": ""}, expect=200)
    assert debit(bank).texts("CdtrAgt/FinInstnId/Othr/Id") == ["NOTPROVIDED"]
    bank.report(entry("5.00", text="N-1001"))
    move_to(api, BRITISH)
    refund = bank.refund("C-1")
    assert refund.texts("DbtrAgt/FinInstnId/Othr/Id") == ["NOTPROVIDED"]
    assert refund.texts("CdtrAgt/FinInstnId/BICFI") == ["NWBKGB2L"]


def test_staff_and_the_mail_say_which_debit_still_comes_from_the_old_account(bank, payer, staff):
    book("N-1000", "12.50")
    debit(bank, paid=False)
    form = {"iban": OTHER_BANK, "_confirmed": "1"}
    page = staff.post("/admin/contracts/customer/C-1/do/change_bank_account/", form, follow=True)
    said = "The debit of €42.50 on 20 October 2026 still comes from the account that ends in 4300."
    assert said in page.text
    assert said in Mail.objects.get().body


@pytest.mark.parametrize(
    ("today", "collected"),
    [
        ("2027-01-02", date(2027, 1, 5)),
        ("2027-03-26", date(2027, 3, 31)),
        ("2027-01-07", date(2027, 1, 11)),
        ("2027-01-04", date(2027, 1, 6)),
    ],
)
def test_the_schedule_leaves_a_whole_business_day_to_hand_the_file_in(
    bank, payer, clock, settings, today, collected
):
    book("N-1001", "30.00")
    settings.KESTREL_COLLECT_ON_SCHEDULE = True
    clock.set(f"{today}T09:00+01:00")
    tasks.collect_what_is_due()
    assert Batch.objects.get().execute_on == collected


def test_the_portal_says_which_debit_still_comes_from_the_old_account(api, bank):
    add_household(api, customer={"language": "en"})
    debit(bank, paid=False)
    client, form = logged_in(), {"password": PASSWORD, "mandate": "on", "iban": UNLISTED}
    said = "The debit of €30.00 on 20 October 2026 still comes from the account that ends in 4300."
    assert said in text_of(client.get("/account/bank/"))
    assert "We need your bank's BIC" in text_of(client.post("/account/bank/", form))
    assert said in text_of(client.post("/account/bank/", form | {"bic": "POFICHBE"}, follow=True))


def test_an_upgrade_learns_from_the_files_what_the_bank_was_told(api, bank, payer):
    debit(bank)
    Batch.objects.update(creditor_id="", creditor_name="")
    Order.objects.update(mandate_reference="")
    with connection.cursor() as cursor:
        cursor.execute(import_module(UPGRADE).FILL)
    former = Mandate.objects.get().reference
    api.patch("/customers/C-1/mandate", {"reference": "NEW-1"}, expect=200)
    api.put("/supplier", SUPPLIER | {"creditorId": OTHER_CREDITOR, "name": "Merged"}, expect=200)
    told = [former, SUPPLIER["name"], SUPPLIER["creditorId"], "SEPA"]
    assert list(amended(debit(bank)).values()) == told
