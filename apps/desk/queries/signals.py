"""The list of debts that goes to municipalities."""

from collections.abc import Iterator
from datetime import date

from django.db.models import QuerySet

from apps.desk.models import Arrears
from kestrel.core import notation

from .arrears import contracts_to_end, paths, to_signal

SIGNAL_COLUMNS = [
    *["city", "postcode", "street", "number", "customer", "name", "phone", "other_phone", "email"],
    *["administrator", "overdue", "overdue_since", "monthly_instalment", "supplies"],
]


def signal_rows(among: QuerySet[Arrears], *, today: date) -> list[list[object]]:
    """Those of them whose signal is due, by the town and postcode where they are supplied."""
    ids = among.filter(pk__in=to_signal(today)).values_list("pk", flat=True)
    return sorted(_rows(list(ids), today), key=lambda row: str(row[:5]))


def _rows(ids: list[str], today: date) -> Iterator[list[object]]:
    for each in paths(ids, today=today):
        customer = each.customer
        if not (running := list(contracts_to_end(customer.pk, on=today))):
            continue
        homes = [contract.connection for contract in running]
        home = next((one for one in homes if one.is_at(customer)), homes[0])
        yield [
            *(home.city, home.postcode, home.street, home.number, customer.pk, customer.name),
            *(notation.phone(customer.phone), notation.phone(customer.other_phone)),
            *(customer.email, customer.administrator_name, each.amount),
            min(debt.item.due_on for debt in each.overdue),
            sum(contract.instalment or 0 for contract in running) or "",
            " and ".join(sorted({one.commodity for one in homes})),
        ]
