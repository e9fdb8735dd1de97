"""Storing extras, and handing a contract's own on to the contract that follows it."""

from collections.abc import Sequence
from datetime import date
from itertools import combinations

from apps.contracts.models import EXTRA_KINDS, Contract, Extra, MoveLeg, Product
from apps.contracts.schemas import ExtraForm
from kestrel.core.limits import EXTRAS
from kestrel.core.refusals import Conflict, Refusal

from . import rows

Owner = Product | Contract


class InvalidExtra(Refusal):
    pass


class ExtraExists(Conflict):
    pass


def store_extras(owner: Owner, forms: Sequence[ExtraForm]) -> list[Extra]:
    """Adds them to those that it has."""
    if not forms:
        return []
    check_extras(owner, forms, beside=stored_extras(owner))
    return _insert(owner, forms)


def stored_extras(owner: Owner) -> list[ExtraForm]:
    return [ExtraForm.model_validate(each) for each in owner.extras.all()]


def check_extras(owner: Owner, forms: Sequence[ExtraForm], *, beside: Sequence[ExtraForm]) -> None:
    EXTRAS.check(len(forms) + len(beside), InvalidExtra)
    for one, other in combinations([*beside, *forms], 2):
        if day := _doubles_on(one, other):
            raise ExtraExists(f"{owner.pk} has {one.text} on {day} already.")
    if isinstance(owner, Contract):
        for form in forms:
            _check_fits(owner, form)


def hand_on_extras(successors: Sequence[Contract]) -> None:
    """What is still to come goes along on a move, a change of product or a rollover."""
    for new in successors:
        if new.follows:
            _insert(new, _to_come(stored_extras(new.follows), new))


def hand_on_change(new: Contract, before: Sequence[ExtraForm], after: Sequence[ExtraForm]) -> None:
    """Of the extras of the contract that it follows. A copy that has been changed is left alone."""
    before, after = _to_come(before, new), _to_come(after, new)
    own = {extra.pk: ExtraForm.model_validate(extra) for extra in new.extras.all()}
    changed = {each.text for each in before if each not in own.values()}
    gone = {pk for pk, each in own.items() if each in before and each not in after}
    new.extras.filter(pk__in=gone).delete()
    kept = [each for pk, each in own.items() if pk not in gone]
    fresh = [each for each in after if each not in before and each.text not in changed]
    _insert(new, [each for each in fresh if not any(_doubles_on(each, x) for x in kept)])


def _insert(owner: Owner, forms: Sequence[ExtraForm]) -> list[Extra]:
    of = {"contract" if isinstance(owner, Contract) else "product": owner}
    return Extra.objects.bulk_create(Extra(**of, **rows.columns(Extra, vars(x))) for x in forms)


def _doubles_on(one: ExtraForm, other: ExtraForm) -> date | None:
    day = max(one.starts_on, other.starts_on)
    is_alike = (one.text, one.kind, one.value) == (other.text, other.kind, other.value)
    return day if is_alike and one.holds_on(day) and other.holds_on(day) else None


def _to_come(extras: Sequence[ExtraForm], new: Contract) -> list[ExtraForm]:
    """What is due once between moving out and moving in falls on the first day."""
    found = []
    for each in extras:
        day = max(each.starts_on, new.starts_on)
        if not EXTRA_KINDS[each.kind].is_one_day:
            found += [each] if each.holds_on(day) else []
        elif each.starts_on >= _takes_over_on(new):
            found.append(each.model_copy(update={"starts_on": day, "ends_on": None}))
    return found


def _takes_over_on(new: Contract) -> date:
    """Someone can move in before moving out, or after."""
    leg = MoveLeg.objects.filter(new_contract=new).first()
    return leg.move.move_out_on if leg else new.starts_on


def _check_fits(contract: Contract, form: ExtraForm) -> None:
    if EXTRA_KINDS[form.kind].is_for_newcomers:
        raise InvalidExtra(f"An extra `{form.kind}` is for a product. On a contract, use `once`.")
    day = max(form.starts_on, contract.starts_on)
    if not (form.holds_on(day) and contract.supplies_on(day)):
        until = f" to {contract.ends_on}" if contract.ends_on else ""
        raise InvalidExtra(
            f"{contract} runs from {contract.starts_on}{until}, so {form.text} would never be "
            "billed."
        )
