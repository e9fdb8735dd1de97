"""Changing extras. A product's are prices: they need notice to rise, and customers are mailed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.db import transaction
from pydantic import ValidationError

from apps.contracts.models import EXTRA_KINDS, Contract, Extra
from apps.contracts.schemas import ExtraChange, ExtraForm
from kestrel.core.refusals import NotFound

from . import rows
from .contracts import lock_contract_to_change
from .extra_rows import InvalidExtra, Owner, check_extras, store_extras, stored_extras
from .prices import announce, check_may_change
from .products import lock_product


class NoSuchExtra(NotFound):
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
        if isinstance(owner, Contract):
            yield lock_contract_to_change(owner.pk)
            return
        product, today = lock_product(owner.pk), notice.today
        before = _felt(stored_extras(product), today)
        yield product
        after = _felt(stored_extras(product), today)

        edges = sorted({day for each in [*before, *after] for day in each.edges})
        changed = [day for day in edges if _values(before, day) != _values(after, day)]
        if not changed:
            return
        rises_on = next((day for day in changed if _is_dearer(before, after, day)), None)
        if rises_on and not notice.correction:
            check_may_change(product.code, rises_on, notice_given=notice.notice_given, today=today)
        first = changed[0]
        is_off = first > today and not any(first in each.edges for each in after)
        # A discount for days that have passed speaks for itself on the next invoice.
        is_silent = notice.notice_given or first < today
        withdrawn = [first] if is_off else []
        announce(product, {first}, withdrawn, correction=notice.correction, is_silent=is_silent)


def _felt(extras: Sequence[ExtraForm], today: date) -> list[ExtraForm]:
    """What running contracts notice: not an offer to those who are still to start."""
    return [
        each.model_copy(update={"ends_on": min(each.ends_on or today, today)})
        if EXTRA_KINDS[each.kind].is_for_newcomers
        else each
        for each in extras
        if each.starts_on < today or not EXTRA_KINDS[each.kind].is_for_newcomers
    ]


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
