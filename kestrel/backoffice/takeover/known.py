"""Telling the rows that an earlier takeover stored from those that only share an id with one."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from apps.billing.fuel_mix.models import SOURCES, FuelMix
from apps.billing.ledger.models import Item, Kind
from apps.billing.sharing.models import Member
from apps.contracts.models import Connection, Contract, Customer, Extra
from kestrel.core.refusals import Conflict

Facts = tuple[object, ...]


class IdInUse(Conflict):
    pass


@dataclass(frozen=True)
class Known:
    """`stored` gives a key and then its facts, for each of these keys that is there."""

    key: Callable[[Any], Hashable]
    facts: Callable[[Any], Facts]
    stored: Callable[[list[Any]], Iterable[Facts]]

    def new_among(self, forms: Sequence[Any]) -> list[Any]:
        there = {key: tuple(facts) for key, *facts in self.stored(list(map(self.key, forms)))}
        for form in forms:
            if (facts := there.get(key := self.key(form))) and facts != self.facts(form):
                name = key[-1] if isinstance(key, tuple) else key
                raise IdInUse(f"{name} is there already, but as {', '.join(map(str, facts))}.")
        return [form for form in forms if self.key(form) not in there]


def _items(keys: list[tuple[str, str]]) -> Iterable[Facts]:
    items = Item.objects.filter(entry__kind=Kind.TAKEN_OVER, customer__in={key[0] for key in keys})
    found = items.values_list("customer", "entry__reference", "amount")
    return [((customer, reference), amount) for customer, reference, amount in found]


def _extras(keys: list[tuple[str, ...]]) -> Iterable[Facts]:
    found = Extra.objects.filter(contract__in={key[0] for key in keys})
    return [((x.contract_id, x.kind, x.starts_on, x.text), x.value) for x in found]


def _contracts(keys: list[str]) -> Iterable[Facts]:
    found = Contract.of_any_status.filter(pk__in=keys)
    rows = found.values_list("pk", "status", "customer", "connection", "product", "starts_on")
    voided = ["a canceled or voided contract. The right one needs a new id"]
    return [
        (pk, *(voided if status == Contract.Status.CANCELED else facts))
        for pk, status, *facts in rows
    ]


def _shares(keys: list[tuple[str, date, str]]) -> Iterable[Facts]:
    found = Member.objects.filter(connection__in={key[-1] for key in keys})
    rows = found.values_list("group", "starts_on", "connection", "share")
    return [(tuple(key), share) for *key, share in rows]


CUSTOMERS = Known(
    key=lambda form: form.id,
    facts=lambda form: (form.name,),
    stored=lambda keys: Customer.objects.filter(pk__in=keys).values_list("pk", "name"),
)
CONNECTIONS = Known(
    key=lambda form: form.ean,
    facts=lambda form: (form.commodity, form.address.postcode, form.address.number),
    stored=lambda keys: Connection.objects.filter(pk__in=keys).values_list(
        "pk", "commodity", "postcode", "number"
    ),
)
CONTRACTS = Known(
    key=lambda gain: gain[0].id,
    facts=lambda gain: (gain[0].customer, gain[0].ean, gain[0].product, gain[0].starts_on),
    stored=_contracts,
)
EXTRAS = Known(
    key=lambda row: (row[0], row[1].kind, row[1].starts_on, row[1].text),
    facts=lambda row: (row[1].value,),
    stored=_extras,
)
OPEN_ITEMS = Known(
    key=lambda item: (item.customer_id, item.reference),
    facts=lambda item: (item.amount,),
    stored=_items,
)
SHARES = Known(
    key=lambda share: (share.group_id, share.starts_on, share.member.ean),
    facts=lambda share: (share.member.share,),
    stored=_shares,
)
FUEL_MIXES = Known(
    key=lambda mix: (mix.product, mix.year),
    facts=lambda mix: tuple(getattr(mix, name) for name in SOURCES),
    stored=lambda keys: [
        ((product, year), *parts)
        for product, year, *parts in FuelMix.objects.values_list("product", "year", *SOURCES)
    ],
)
# The same notice again changes nothing.
LOSSES = Known(key=lambda loss: loss, facts=lambda loss: (), stored=lambda keys: [])
