from collections.abc import Collection
from datetime import date

from apps.billing.collection.queries.items import free_credits, free_debts
from apps.billing.ledger import operations as ledger


def net_credit(customer_ids: Collection[str] | None = None, *, on: date) -> None:
    """Sets these customers' credit, or everybody's, against what they owe."""
    credits = free_credits()
    if customer_ids is not None:
        credits = credits.filter(customer__in=customer_ids)
    ledger.net_credit(free_debts(), credits, on=on)
