"""Going on at the same connection with another product: on request, or after a fixed term."""

from datetime import date, datetime

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from apps.contracts import notices, queries
from apps.contracts.codes import new_code
from apps.contracts.models import Contract, Ending, Product
from apps.contracts.schemas import NextProductIn
from kestrel.core.periods import add_months
from kestrel.core.refusals import Refusal

from . import endings, rows
from .contracts import insert_contracts, lock_contract_to_change, lock_contracts, note_signed


class UnsuitableProduct(Refusal):
    pass


@transaction.atomic
def change_product_of(contract_id: str, form: NextProductIn, *, now: datetime) -> Contract:
    """Ends the contract, with no exit fee, and returns the one that follows it."""
    product, on, fixed_until = form.product, form.starts_on, form.fixed_until
    contract = lock_contract_to_change(contract_id)
    endings.check_not_moving(contract)
    chosen = rows.referred_to(Product, [product])[product]
    if chosen == contract.product and fixed_until is None:
        raise UnsuitableProduct(f"{contract} has the product {product} already.")
    if queries.price_on(product, on) is None:
        raise UnsuitableProduct(f"The product {product} has no price on {on}.")
    successor = following(contract, starts_on=on)
    successor.product, successor.fixed_until = chosen, fixed_until
    successor.signed_on = timezone.localdate(now)
    _hand_over(contract, successor, Ending.Cause.PRODUCT_CHANGE, now=now)
    return successor


def roll_over_due(*, now: datetime, months_ahead: int = 0) -> None:
    """Changes the product of fixed terms that have ended, and mails those that end so soon."""
    today = timezone.localdate(now)
    ending = Contract.objects.filter(
        queries.running_after(today),
        Q(ends_on=None) | Q(ends_on__gt=F("fixed_until")),
        fixed_until__lte=add_months(today, months_ahead),
        product__rolls_over_to__isnull=False,
    )
    for contract_id in ending.values_list("pk", flat=True):
        with transaction.atomic():
            for contract in lock_contracts([contract_id]):
                if ending.filter(pk=contract_id).exists():
                    _roll_over(contract, today=today, now=now)


def following(contract: Contract, *, starts_on: date) -> Contract:
    """An unsaved contract that goes on with this one's terms."""
    return Contract(
        id=new_code("CT"),
        follows=contract,
        customer=contract.customer,
        connection=contract.connection,
        product=contract.product,
        starts_on=starts_on,
        instalment=contract.instalment,
        signed_on=contract.signed_on,
        **contract.invoicing_after(starts_on),
    )


def _roll_over(contract: Contract, *, today: date, now: datetime) -> None:
    product, term_ends_on = contract.product.rolls_over_to, contract.fixed_until
    assert product
    assert term_ends_on
    # A term that turns out to have ended long ago does not reprice all those months.
    on = term_ends_on if term_ends_on >= add_months(today, -1) else today
    leg = contract.move_legs.filter(under_way=True).first()
    leaves_first = leg and (leg.ending_id or leg.move.move_out_on <= on)
    if leaves_first or contract.successors.filter(connection=contract.connection).exists():
        return
    notices.rollover(contract, product, on=on)
    if on <= today:
        successor = following(contract, starts_on=on)
        successor.product = product
        _hand_over(contract, successor, Ending.Cause.ROLLOVER, now=now)
        contract.move_legs.filter(under_way=True).update(contract=successor)


def _hand_over(contract: Contract, successor: Contract, cause: str, *, now: datetime) -> None:
    endings.check_can_end(contract, successor.starts_on)
    ending = endings.place(contract, Ending(ends_on=successor.starts_on, cause=cause), now=now)
    later = ending.replaces
    successor.ends_on = later.ends_on if later else None
    insert_contracts([successor])
    note_signed([successor], now=now)
    if later:
        endings.place(successor, endings.repeat(later), now=now)
