"""Changing extras. A product's are prices: they need notice to rise, and customers are mailed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.db import transaction
from pydantic import ValidationError

from apps.contracts.models import EXTRA_KINDS, Contract, Extra, Product
from apps.contracts.schemas import ExtraChange, ExtraForm
from kestrel.core.refusals import Conflict, NotFound

from . import rows
from .contracts import lock_contract_to_change, lock_contracts
from .extra_rows import (
    InvalidExtra,
    Owner,
    check_extras,
    hand_on_change,
    store_extras,
    stored_extras,
)
from .prices import announce, check_may_change
from .products import lock_product


class NoSuchExtra(NotFound):
    pass


class OfferWasTaken(Conflict):
    pass


@dataclass(frozen=True, kw_only=True)
class Notice:
    """On what footing a product's extras change, as for `set_prices`. A contract's need none."""

    today: date
    correction: bool = False
    notice_given: bool = False


def add_extras(owner: Owner, forms: Sequence[ExtraForm], notice: Notice) -> list[Extra]:
    with _changing(owner, notice) as locked:
        return store_extras(locked, forms)


def change_extra(owner: Owner, extra_id: int, change: ExtraChange, notice: Notice) -> Extra:
    with _changing(owner, notice) as locked:
        extra = _extra(locked, extra_id)
        before = ExtraForm.model_validate(extra)
        try:
            form = ExtraForm.model_validate(vars(before) | rows.given(change))
        except ValidationError as error:
            raise InvalidExtra(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
        check_extras(locked, [form], beside=[x for x in stored_extras(locked) if x != before])
        rows.update(extra, vars(form))
        return extra


def remove_extra(owner: Owner, extra_id: int, notice: Notice) -> None:
    """As if it had never been there: the next bill run takes back what was billed of it."""
    with _changing(owner, notice) as locked:
        _extra(locked, extra_id).delete()


def set_extras(owner: Owner, forms: Sequence[ExtraForm], notice: Notice) -> None:
    """Replaces them all. Those that stay as they are keep their ids."""
    with _changing(owner, notice) as locked:
        new = list(forms)
        for extra in locked.extras.all():
            if (form := ExtraForm.model_validate(extra)) in new:
                new.remove(form)
            else:
                extra.delete()
        store_extras(locked, new)


def _extra(owner: Owner, extra_id: int) -> Extra:
    if extra := owner.extras.filter(pk=extra_id).first():
        return extra
    raise NoSuchExtra(f"{owner.pk} has no extra {extra_id}.")


@contextmanager
def _changing(owner: Owner, notice: Notice) -> Iterator[Owner]:
    with transaction.atomic():
        is_own = isinstance(owner, Contract)
        owner = lock_contract_to_change(owner.pk) if is_own else lock_product(owner.pk)
        before = stored_extras(owner)
        yield owner
        after = stored_extras(owner)
        if isinstance(owner, Contract):
            _follow_through(owner, before, after)
            return
        if not notice.correction:
            _check_offers(owner, _offers(before), _offers(after))
        _give_notice(owner, _offers(before, False), _offers(after, False), notice)


def _follow_through(old: Contract, before: Sequence[ExtraForm], after: Sequence[ExtraForm]) -> None:
    for new in lock_contracts(old.successors.values_list("pk", flat=True)):
        had = stored_extras(new)
        hand_on_change(new, before, after)
        _follow_through(new, had, stored_extras(new))


def _offers(extras: Sequence[ExtraForm], wanted: bool = True) -> list[ExtraForm]:
    """Those for newcomers, or else the others."""
    return [each for each in extras if EXTRA_KINDS[each.kind].is_for_newcomers == wanted]


def _check_offers(
    product: Product, before: Sequence[ExtraForm], after: Sequence[ExtraForm]
) -> None:
    if before == after:
        return
    days = product.contracts.filter(follows=None).values_list("signed_on", flat=True).distinct()
    if day := max((day for day in days if _is_dearer(before, after, day)), default=None):
        raise OfferWasTaken(
            f"A contract on {product.code} was signed on {day}, and keeps what it was offered. Let "
            "the offer change after that day. To mend a mistake, mark this as a correction."
        )


def _give_notice(
    product: Product, before: Sequence[ExtraForm], after: Sequence[ExtraForm], notice: Notice
) -> None:
    old, new = ({day for each in side for day in each.edges} for side in (before, after))
    changed = [day for day in sorted(old | new) if _values(before, day) != _values(after, day)]
    if not changed:
        return
    first, today = changed[0], notice.today
    rises_on = next((day for day in changed if _is_dearer(before, after, day)), None)
    if rises_on and not notice.correction:
        check_may_change(product.code, rises_on, notice_given=notice.notice_given, today=today)
    # A discount for days that have passed speaks for itself on the next invoice.
    is_silent = notice.notice_given or first < today
    withdrawn = [first] if first > today and first not in new else []
    # What is put off is announced again, for its new day.
    days = {first, *(day for day in new - old if day > first)}
    announce(product, days, withdrawn, correction=notice.correction, is_silent=is_silent)


def _values(extras: Sequence[ExtraForm], day: date) -> dict[str, Decimal]:
    """In all, by kind."""
    values: dict[str, Decimal] = defaultdict(Decimal)
    for each in extras:
        if each.holds_on(day):
            values[each.kind] += each.value
    return values


def _is_dearer(before: Sequence[ExtraForm], after: Sequence[ExtraForm], day: date) -> bool:
    old, new = _values(before, day), _values(after, day)
    return any(new[kind] > old[kind] for kind in EXTRA_KINDS)
