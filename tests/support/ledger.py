"""Debts for the ledger's and collection's tests, booked without rating anything."""

from datetime import date, timedelta
from decimal import Decimal

import pytest

from apps.billing.collection import queries as collection
from apps.billing.ledger import queries as ledger
from apps.billing.ledger.models import Kind, Role
from apps.billing.ledger.operations import NewEntry, NewPosting, post
from kestrel.core.money import cents
from tests.support.contracts import add_customer


@pytest.fixture
def payer(api):
    """Customer C-1, with a mandate."""
    add_customer(api, language="en")


def invoice_entry(number, total, *, customer="C-1", on="2026-10-01", kind=Kind.INVOICE, **more):
    total, rate, day = Decimal(total), Decimal("0.21"), date.fromisoformat(on)
    net = cents(total / (1 + rate))
    postings = [
        NewPosting(role=Role.RECEIVABLES, amount=total),
        NewPosting(role=Role.SUPPLY, amount=-net, detail="electricity, supply", vat_rate=rate),
        NewPosting(role=Role.VAT, amount=net - total, vat_rate=rate),
    ]
    fields = {"due_on": day + timedelta(days=14), "postings": postings} | more
    return NewEntry(kind=kind, dated_on=day, customer_id=customer, reference=number, **fields)


def book(number, total, **changes):
    return post([invoice_entry(number, total, **changes)])[0]


def balance(api, customer="C-1"):
    return api.get(f"/customers/{customer}/balance", expect=200).json()["balance"]


def open_amounts(api, customer="C-1"):
    items = api.get(f"/customers/{customer}/open-items", expect=200).json()["items"]
    return {item["reference"]: item["open"] for item in items}


def position(api, customer="C-1"):
    return api.get(f"/customers/{customer}/position", expect=200).json()


def in_credit(api):
    return {
        each["customer"]: each["balance"] for each in api.get("/credit-balances").json()["items"]
    }


def faults():
    return [
        *ledger.audit(),
        *collection.audit(),
        *collection.audit_positions(),
        *collection.audit_provider(),
    ]
