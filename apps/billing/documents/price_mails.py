"""Telling customers of other prices. Contracts decides who is told, and when."""

from collections import defaultdict
from datetime import date

from django.db.models import Q

from apps.billing.queries.price_changes import PriceChange, price_changes
from apps.contracts import queries as contracts
from apps.contracts.events import MailPriceChange, MailRollover
from apps.contracts.models import Contract, Customer
from kestrel.mail.operations import compose, send_mail, send_template


def mail_price_change(command: MailPriceChange, *, today: date) -> None:
    """One mail per customer, about all their contracts. None if the change is off already."""
    product, day = contracts.product(command.product), command.starts_on
    extras = product.extras.filter(Q(starts_on=day) | Q(ends_on=day))
    if not (product.prices.filter(starts_on=day).exists() or extras.exists()):
        return
    supplied = Contract.objects.filter(
        contracts.running_after(day), product=product, customer__in=command.customer_ids
    )
    changes: defaultdict[Customer, list[PriceChange]] = defaultdict(list)
    for contract in supplied.select_related("customer", "connection", "product").order_by("pk"):
        changes[contract.customer] += price_changes(contract, product, starts_on=day, today=today)
    key, context = f"prices:{product.code}:{command.version}", {"product": product, "on": day}
    send_mail(
        *(
            compose(
                "price_change",
                key=f"{key}:{each.pk}",
                customer=each,
                context=context | {"changes": own},
            )
            for each, own in changes.items()
        )
    )


def mail_rollover(command: MailRollover, *, today: date) -> None:
    contract, product = contracts.contract(command.contract_id), contracts.product(command.product)
    changes = list(price_changes(contract, product, starts_on=command.starts_on, today=today))
    context = {
        "contract": contract,
        "product": product,
        "on": command.starts_on,
        "changes": changes,
    }
    send_template("rollover", key=command.mail_key, customer=contract.customer, context=context)
