from collections.abc import Iterable
from datetime import date

from django.conf import settings
from django.db.models import Q, QuerySet, Value

from apps.contracts.models import Connection, Contract, Ending
from apps.contracts.models.addresses import compact
from kestrel.core.refusals import NotFound


class NoSuchConnection(NotFound):
    pass


class NoSuchContract(NotFound):
    pass


def connection(ean: str) -> Connection:
    try:
        return Connection.objects.get(pk=ean)
    except Connection.DoesNotExist:
        raise NoSuchConnection(f"There is no connection {ean}.") from None


def connections_at(*, postcode: str, number: str | None = None) -> QuerySet[Connection]:
    """Whatever the case and spacing of either."""
    found = Connection.objects.alias(code=compact("postcode"), house=compact("number"))
    found = found.filter(code=compact(Value(postcode)))
    return found if number is None else found.filter(house=compact(Value(number)))


def contracts() -> QuerySet[Contract]:
    """All signed contracts, each with its customer, connection and product."""
    return Contract.objects.select_related("customer", "connection", "product")


def contract(contract_id: str) -> Contract:
    try:
        return contracts().get(pk=contract_id)
    except Contract.DoesNotExist:
        raise NoSuchContract(f"There is no contract {contract_id}.") from None


def contracts_of(customer_id: str) -> QuerySet[Contract]:
    """Past, present and coming, oldest first."""
    return contracts().filter(customer=customer_id).order_by("starts_on", "id")


def contracts_on(day: date) -> QuerySet[Contract]:
    """Those that supply on this day."""
    return contracts().filter(running_after(day), starts_on__lte=day)


def running_after(day: date) -> Q:
    """A filter for contracts that still have this day or a later one to supply."""
    return Q(ends_on=None) | Q(ends_on__gt=day)


def is_cooling_off(contract: Contract, today: date) -> bool:
    days = (today - contract.signed_on).days
    return contract.customer.is_household and days <= settings.KESTREL_COOLING_OFF_DAYS


def standing_endings(contract_ids: Iterable[str]) -> dict[str, Ending]:
    """By contract. Only under a contract's lock is the answer sure to hold."""
    found = Ending.objects.filter(contract__in=contract_ids, revoked_at=None)
    return {ending.contract_id: ending for ending in found}
