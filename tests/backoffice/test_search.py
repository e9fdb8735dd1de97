import re

import pytest

from tests.support.contracts import EAN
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


@pytest.mark.parametrize("text", ["%", "_", ",", ".*", "[a", "\\", "'; --", "\0x\0x", "x" * 5000])
def test_odd_text_finds_nothing(billed, staff, text):
    assert "Nothing matches" in staff.get("/admin/search/", {"q": text}).text


def test_staff_find_only_what_their_role_may_see(billed, client):
    found = staff_client("Metering").get("/admin/search/", {"q": "INV-0000001"}).text

    assert "/billing/invoice/" not in found
    assert customers_found(staff_client("Operations"), "Sample") == []
    assert client.get("/admin/search/", {"q": "Sample"}).status_code == 302
