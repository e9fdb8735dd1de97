import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal

from django.db import transaction
from django.db.models import F, Q
from django.dispatch import Signal
from django.utils import timezone

from apps.contracts import queries
from apps.contracts.events import ContractSigned
from apps.contracts.models import Connection, Consent, Contract, Customer, Ending, MoveLeg, Product
from apps.contracts.schemas import ContractChange, ContractIn
from kestrel.core.periods import DAY
from kestrel.core.refusals import Conflict, Refusal
from kestrel.core.sql import one_of
from kestrel.events.bus import publish

from . import rows
from .consents import give_consent
from .customers import check_not_anonymised
from .extra_rows import hand_on_extras, store_extras

# Sent with the `contracts` that are about to be stored. A higher app may raise a refusal.
contracts_proposed = Signal()


class ConnectionTaken(Conflict):
    pass


class NotConnected(Conflict):
    pass


class WrongCommodity(Refusal):
    pass


class InvalidFixedTerm(Refusal):
    pass


class BilledElsewhere(Conflict):
    pass


class EndsBeforeChange(Conflict):
    pass


def lock_contracts(contract_ids: Iterable[str]) -> list[Contract]:
    """The signed ones among these, in order of id, as they are once locked.

    Each comes with its customer, connection and product. This lock is taken before any other.
    """
    found = queries.contracts().filter(pk__in=one_of(contract_ids)).order_by("pk")
    return list(found.select_for_update(no_key=True, of=["self"]))


def lock_contract(contract_id: str) -> Contract:
    for contract in lock_contracts([contract_id]):
        return contract
    raise queries.NoSuchContract(f"There is no contract {contract_id}.")


def lock_contract_to_change(contract_id: str) -> Contract:
    contract = lock_contract(contract_id)
    check_not_anonymised(contract.customer_id)
    return contract


def lock_contract_of_any_status(contract_id: str) -> Contract:
    """For crediting invoices, which a contract that has been canceled may have too."""
    return Contract.of_any_status.select_for_update(no_key=True).get(pk=contract_id)


@transaction.atomic
def add_contracts(
    forms: Sequence[ContractIn], *, now: datetime, taken_over: Collection[str] = ()
) -> list[Contract]:
    """`taken_over` has the ids of those that come with what another system has billed."""
    today = timezone.localdate(now)
    check_not_anonymised(*rows.referred_to(Customer, (form.customer for form in forms)))
    products = rows.referred_to(Product, (form.product for form in forms))
    contracts = [
        Contract(
            id=form.id,
            customer_id=form.customer,
            connection_id=form.ean,
            product=products[form.product],
            starts_on=form.starts_on,
            ends_on=form.ends_on,
            invoicing=form.invoicing,
            invoicing_changes=[x for x in [form.invoicing_from] if x and x > form.starts_on],
            instalment=form.instalment,
            fixed_until=form.fixed_until,
            signed_on=form.signed_on or min(today, form.starts_on),
        )
        for form in forms
    ]
    insert_contracts(contracts)
    _check_not_billed_elsewhere([each for each in contracts if each.id not in taken_over])
    for contract in contracts:
        if contract.ends_on is None or contract.ends_on > today:
            check_connected(contract.connection)
    for contract, form in zip(contracts, forms, strict=True):
        store_extras(contract, form.extras)
    add_agreed_endings(contracts, now=now)
    note_signed(contracts, now=now)
    return contracts


def insert_contracts(contracts: Sequence[Contract]) -> None:
    """Holds the connections' locks, so that a clash can be named before the database forbids it."""
    connections = rows.referred_to(Connection, (c.connection_id for c in contracts), lock=True)
    others = Contract.of_any_status.filter(connection__in=list(connections))
    occupants = defaultdict(list)
    for other in others.exclude(status=Contract.Status.CANCELED):
        occupants[other.connection_id].append(other)
    for contract in contracts:
        _check_fixed_term(contract)
        contract.connection = connection = connections[contract.connection_id]
        if contract.product.commodity != connection.commodity:
            raise WrongCommodity(
                f"The product {contract.product_id} is for {contract.product.commodity}, "
                f"and the connection {connection.ean} for {connection.commodity}."
            )
        for other in occupants[connection.ean]:
            if not _makes_way(contract, other):
                _check_apart(contract, other)
        occupants[connection.ean].append(contract)
    contracts_proposed.send(Contract, contracts=contracts)
    rows.insert_new(Contract, contracts)


def check_connected(connection: Connection) -> None:
    """The refusal may travel over the bus, so it names no street."""
    if not connection.is_connected:
        raise NotConnected(f"The address with EAN {connection.ean} is not connected.")


def add_agreed_endings(contracts: Sequence[Contract], *, now: datetime) -> None:
    Ending.objects.bulk_create(
        Ending(contract=each, ends_on=each.ends_on, cause=Ending.Cause.AGREED, created_at=now)
        for each in contracts
        if each.ends_on
    )


def note_signed(contracts: Sequence[Contract], *, now: datetime) -> None:
    hand_on_extras(contracts)
    by_time = {each.customer_id for each in contracts if each.product.rules.needs_intervals}
    give_consent(by_time, source=Consent.Source.DYNAMIC_CONTRACT, now=now)
    publish(
        *(
            ContractSigned(
                contract_id=each.id,
                ean=each.connection_id,
                customer_id=each.customer_id,
                product=each.product_id,
                starts_on=each.starts_on,
                ends_on=each.ends_on,
                follows=each.follows_id,
            )
            for each in contracts
        )
    )


@transaction.atomic
def change_contract(
    contract_id: str, change: ContractChange, *, today: date | None = None
) -> Contract:
    contract, today = lock_contract_to_change(contract_id), today or timezone.localdate()
    values = rows.given(change) | {"invoicing": contract.invoicing}
    if change.invoicing and (change.invoicing != contract.invoicing or change.invoicing_from):
        on = change.invoicing_from or today.replace(day=1)
        values |= _invoiced_from(contract, change.invoicing, on)
    changed = rows.update(contract, values)
    if "instalment" in changed:
        rows.update(contract, {"instalment_chosen_on": today})
    if changed & {"invoicing", "invoicing_changes"}:
        _hand_on_invoicing(contract, today)
    _check_fixed_term(contract)
    return contract


def _hand_on_invoicing(old: Contract, today: date) -> None:
    """To what is signed to follow it, and has yet to start."""
    coming = old.successors.filter(starts_on__gt=today).values_list("pk", flat=True)
    for new in lock_contracts(coming):
        instalment = old.instalment if new.instalment is None else new.instalment
        rows.update(new, old.invoicing_after(new.starts_on) | {"instalment": instalment})
        _hand_on_invoicing(new, today)


def _invoiced_from(contract: Contract, invoicing: str, on: date) -> dict[str, object]:
    """It takes the place of any change on or after that day, which is how one is undone."""
    if contract.ends_on and contract.ends_on <= on:
        raise EndsBeforeChange(
            f"{contract} ends on {contract.ends_on}, so nothing is invoiced from {on}."
        )
    changes = [day for day in contract.invoicing_changes if day < on]
    if on > contract.starts_on and contract.invoicing_on(on - DAY) != invoicing:
        changes.append(on)
    return {"invoicing": invoicing, "invoicing_changes": changes}


@transaction.atomic
def choose_instalment(contract_id: str, amount: Decimal, *, today: date) -> None:
    """A settlement respects a recent choice, also one for the amount as it was."""
    contract = lock_contract_to_change(contract_id)
    rows.update(contract, {"instalment": amount, "instalment_chosen_on": today})


@transaction.atomic
def set_instalments(amounts: Mapping[str, Decimal | None]) -> None:
    """By contract id. Each holds from the next instalment that is invoiced."""
    contracts = lock_contracts(list(amounts))
    for contract in contracts:
        contract.instalment, contract.instalment_chosen_on = amounts[contract.id], None
    Contract.objects.bulk_update(contracts, ["instalment", "instalment_chosen_on"])


@transaction.atomic
def note_taken_over(days: Mapping[str, date]) -> None:
    """By contract id. Kestrel does not guess at the usage before that day."""
    contracts = lock_contracts(list(days))
    for contract in contracts:
        contract.taken_over_on = days[contract.id]
    Contract.objects.bulk_update(contracts, ["taken_over_on"])


def _check_fixed_term(contract: Contract) -> None:
    if contract.fixed_until and contract.fixed_until <= contract.starts_on:
        raise InvalidFixedTerm(
            f"The fixed term of {contract.id} must end after its start on {contract.starts_on}."
        )


def _check_not_billed_elsewhere(contracts: Sequence[Contract]) -> None:
    """Voiding cannot credit another system's invoices, so the replacement has to allow for them.

    The slip may have been the customer or the connection, so either tells a replacement.
    """
    voided = Contract.of_any_status.filter(
        Q(customer__in={each.customer_id for each in contracts})
        | Q(connection__in={each.connection_id for each in contracts}),
        status=Contract.Status.CANCELED,
        taken_over_on__gt=F("starts_on"),
    )
    for old, new in itertools.product(voided.select_related("product"), contracts):
        replaces = new.connection_id == old.connection_id or (
            new.customer_id == old.customer_id and new.product.commodity == old.product.commodity
        )
        if replaces and new.starts_on < old.kept_from and new.overlaps(old):
            raise BilledElsewhere(
                f"Another system billed the voided contract {old} up to {old.kept_from}, and "
                "those days would be billed again. Enter this one through a takeover, with what "
                "has been settled and the instalments since."
            )


def _makes_way(new: Contract, other: Contract) -> bool:
    """An address can be reserved from the day on which its occupant has announced to move out.

    If that move is off, the occupant's supply goes first, also on their next product.
    """
    if new.status == Contract.Status.RESERVED:
        legs = MoveLeg.objects.filter(contract=other, under_way=True)
        return legs.filter(move__move_out_on__lte=new.starts_on).exists()
    return other.status == Contract.Status.RESERVED and new.follows_id is not None


def _check_apart(new: Contract, other: Contract) -> None:
    if other.id == new.id:
        raise rows.AlreadyExists(f"The contract {new.id} exists already.")
    if new.overlaps(other):
        holder = "a move" if other.status == Contract.Status.RESERVED else f"contract {other.id}"
        until = f" to {other.ends_on}" if other.ends_on else ""
        raise ConnectionTaken(
            f"{new.connection} is taken: {holder} has it from {other.starts_on}{until}, "
            "and contracts cannot overlap."
        )
