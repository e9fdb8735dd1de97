import pytest

from tests.support.billing import SUPPLIER


def test_the_suppliers_details_come_back_as_they_were_put(api):
    assert api.get("/supplier", expect=200).json() == SUPPLIER | {"website": ""}


@pytest.mark.parametrize("field", ["iban", "bic", "creditorId", "email"])
def test_a_mistyped_code_is_refused_by_name(api, field):
    problem = api.put("/supplier", SUPPLIER | {field: "NL00 OOPS!"}, expect=422).json()

    assert [error["field"] for error in problem["errors"]] == [field]


def test_a_tax_table_is_replaced_whole_or_not_at_all(api):
    first, *_, last = shipped = api.get("/tax-rates").json()

    for wrong in ([], [first, first], [first, last | {"gas": []}], [first | {"vat": "21"}]):
        api.put("/tax-rates", wrong, expect=422)
    assert api.get("/tax-rates").json() == shipped

    api.put("/tax-rates", [last, first], expect=200)
    assert api.get("/tax-rates").json() == [first, last]
