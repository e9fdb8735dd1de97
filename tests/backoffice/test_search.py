import re

import pytest

from kestrel.backoffice.search_boxes import LISTS
from tests.support.contracts import EAN, add_household, address
from tests.support.staff import staff_client


def customers_found(client, text):
    page = client.get("/admin/search/", {"q": text}).text
    return re.findall(r'/admin/contracts/customer/(C-\d)/change/"', page)


def test_one_box_finds_a_customer_by_anything(billed, staff):
    for text in [
        "sample zoë",
        "ZOE",
        "C1@example.com",
        "c-1",
        "Kerkstraat 12",
        "1011 ab 12",
        "kerkstraat 12, Amsterdam",
        EAN,
        EAN[-8:],
        "nl91 abna 0417 1643 00",
        "inv-0000001",
        "CT-1",
    ]:
        assert customers_found(staff, text) == ["C-1"], text


def test_a_house_number_matches_whole(billed, staff):
    assert customers_found(staff, "Kerkstraat 1") == ["C-2"]


def test_a_name_goes_with_the_supply_address_and_a_number_finds_its_suffixes(api, billed, staff):
    for number, (name, house) in enumerate([("A. Ekster", "12a"), ("B. Ekster", "120")], 3):
        at = address("Molenweg", house) | {"postcode": "3511 AB"}
        add_household(api, number, customer={"name": name}, connection={"address": at})

    assert customers_found(staff, "Ekster Molenweg") == ["C-3", "C-4"]
    assert customers_found(staff, "Ekster Kerkstraat") == []
    assert customers_found(staff, "3511 AB 12") == ["C-3"]
    assert "Molenweg 12a, 3511 AB" in staff.get("/admin/search/", {"q": "C-3"}).text


def test_short_words_count_and_the_box_of_a_form_finds_the_same(api, billed, staff):
    add_household(api, 3, customer={"name": "Bo Li"}, connection={"address": address("Ee", "7")})
    field = {"app_label": "contracts", "model_name": "contract", "field_name": "customer"}

    for text in ["li", "Li Ee 7", "c3@example.com"]:
        offered = staff.get("/admin/autocomplete/", field | {"term": text}).json()["results"]
        assert customers_found(staff, text) == [each["id"] for each in offered] == ["C-3"], text


@pytest.mark.parametrize("text", ["0001", "0000001", "INV-00000", "inv-001"])
def test_part_of_an_invoice_number_is_enough(billed, staff, text):
    assert "INV-0000001</a>" in staff.get("/admin/search/", {"q": text}).text


def test_the_box_of_each_list_finds_the_same(billed, staff):
    def found(page, text):
        return staff.get(f"/admin/{page}/", {"q": text}).context["cl"].result_count

    pages = ["contracts/customer", "contracts/contract", "contracts/connection", "billing/invoice"]
    for page in [*pages, "collection/debtor", "metering/point", "mail/mail"]:
        assert (found(page, "zoe kerkstraat"), found(page, "zoe molenweg")) == (1, 0), page
    for label in LISTS:
        assert found(label.replace(".", "/"), "Nobody Nowhere") == 0


@pytest.mark.parametrize("text", ["%", "_", ",", ".*", "[a", "\\", "'; --", "\0x\0x", "x" * 5000])
def test_odd_text_finds_nothing(billed, staff, text):
    assert "Nothing matches" in staff.get("/admin/search/", {"q": text}).text


def test_staff_find_only_what_their_role_may_see(billed, client):
    found = staff_client("Metering").get("/admin/search/", {"q": "INV-0000001"}).text

    assert "/billing/invoice/" not in found
    assert customers_found(staff_client("Operations"), "Sample") == []
    assert client.get("/admin/search/", {"q": "Sample"}).status_code == 302
