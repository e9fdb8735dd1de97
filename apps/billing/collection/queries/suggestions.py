"""Whose an unmatched transaction may be. These are hints for a person, too weak to book on."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import QuerySet

from apps.billing.collection.matching import references_in
from apps.billing.collection.models import BankLine, Order
from apps.billing.ledger import queries as ledger
from apps.contracts.models import Customer

MOST = 5

# A hint that fits more customers than this says nothing by itself.
COMMON = 50


@dataclass(frozen=True)
class Suggestion:
    customer: Customer
    reasons: list[str]

    def __str__(self) -> str:
        return f"{self.customer}: {', '.join(self.reasons)}"


def suggestions(line: BankLine) -> list[Suggestion]:
    """Those whom most hints fit come first."""
    reasons = defaultdict(list)
    for reason, customers in _hints(line):
        for customer in _few(customers):
            reasons[customer].append(reason)
    owing = ledger.open_items().filter(open=line.amount)
    if reasons:
        owing = owing.filter(customer__in=reasons)
    for customer in _few(Customer.objects.filter(pk__in=owing.values("customer"))):
        reasons[customer].append("this amount is open")
    best = sorted(reasons, key=lambda customer: -len(reasons[customer]))[:MOST]
    return [Suggestion(customer, reasons[customer]) for customer in best]


def _few(customers: QuerySet[Customer]) -> list[Customer]:
    found = list(customers.order_by("pk")[: COMMON + 1])
    return found if len(found) <= COMMON else []


def _hints(line: BankLine) -> Iterator[tuple[str, QuerySet[Customer]]]:
    customers = Customer.objects.filter(anonymised_at=None)
    order = Order.objects.filter(pk=line.end_to_end_id)
    yield "it names their debit or refund", customers.filter(pk__in=order.values("customer"))
    named = ledger.entries_referred_to(references_in(line))
    yield "it names their invoice", customers.filter(pk__in=named.values("customer"))
    words = re.findall(r"\w[\w-]{2,}", f"{line.text} {line.text.upper()}")
    yield "it names their id", customers.filter(pk__in=words)
    if line.iban:
        yield "it is their account", customers.filter(iban=line.iban)
        earlier = BankLine.objects.filter(iban=line.iban).values("item__customer")
        yield "this account has paid for them", customers.filter(pk__in=earlier)
    if parts := re.findall(r"[^\W\d]{4,}", line.name):
        yield "the name is alike", customers.filter(name__icontains=parts[-1])
