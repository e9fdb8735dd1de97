from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.billing.collection.operations.plans import split
from kestrel.mail.models import Mail
from tests.support.bank import entry
from tests.support.ledger import balance, book, faults, open_amounts

PLAN = {"terms": 3, "firstDueOn": "2026-11-02"}


@pytest.fixture
def owing(bank, payer):
    book("N-1001", "40.00", on="2026-08-01")
    book("N-1002", "60.00", on="2026-09-01")
    yield
    assert faults() == []


def last_line(api):
    line = api.get("/customers/C-1/statement").json()["items"][-1]
    return line["kind"], line["amount"], line["description"]


@given(st.decimals("0.01", "99999", places=2), st.integers(1, 36))
def test_the_terms_of_a_plan_add_up_and_differ_by_a_cent_at_most(amount, count):
    terms = split(amount, count)
    assert (len(terms), sum(terms)) == (count, amount)
    assert max(terms) - min(terms) <= Decimal("0.01")


def test_a_plan_is_debited_term_by_term(api, bank, owing):
    plan = api.post("/customers/C-1/payment-plans", PLAN, expect=201).json()
    assert [term["amount"] for term in plan["terms"]] == ["33.34", "33.33", "33.33"]
    assert "2 December 2026: €33.33" in Mail.objects.get(key__startswith="plan:").body
    api.post("/collections", {"collectOn": "2026-10-30"}, expect=409)
    for day, amounts in [
        ("2026-11-02", ["33.34"]),
        ("2026-12-02", ["6.66", "26.67"]),
        ("2027-01-04", ["33.33"]),
    ]:
        file = bank.collect(day)
        assert file.amounts == amounts
        api.post("/collections", {"collectOn": "2027-02-01"}, expect=409)
        bank.report(entry(sum(map(Decimal, amounts)), batch=file.id, on=day))
    assert balance(api) == "0.00"


def test_a_plan_leaves_new_invoices_alone_and_can_be_ended(api, bank, owing):
    plan = api.post("/customers/C-1/payment-plans", PLAN, expect=201).json()
    api.post("/customers/C-1/payment-plans", PLAN, expect=409)
    book("N-1003", "5.00")
    assert bank.collect().amounts == ["5.00"]
    api.post(f"/payment-plans/{plan['id']}/end", expect=200)
    assert bank.collect().amounts == ["40.00", "60.00"]


def test_a_disputed_invoice_is_not_debited(api, bank, owing):
    dispute = {"reason": "The reading is wrong", "invoice": "N-1001"}
    api.post("/customers/C-1/reminder-holds", dispute, expect=201)
    assert bank.collect().amounts == ["60.00"]


def test_goodwill_is_booked_with_its_reason_and_pays_the_oldest_debt(api, owing):
    api.post("/customers/C-1/goodwill", {"amount": "50.00", "reason": ""}, expect=422)
    api.post("/customers/C-1/goodwill", {"amount": "50.00", "reason": "Late bill"}, expect=201)
    assert open_amounts(api) == {"N-1002": "50.00"}
    assert last_line(api) == ("goodwill", "-50.00", "Late bill")


def test_no_more_is_written_off_than_is_open(api, owing):
    path, body = "/customers/C-1/write-offs", {"reason": "Bankrupt"}
    api.post(path, body | {"amount": "100.01"}, expect=409)
    api.post(path, body | {"invoice": "N-1002", "amount": "10.00"}, expect=201)
    assert open_amounts(api) == {"N-1001": "40.00", "N-1002": "50.00"}
    assert api.post(path, body, expect=201).json() == {"balance": "0.00"}
    assert last_line(api) == ("write_off", "-90.00", "Bankrupt")
    api.post(path, body, expect=409)
