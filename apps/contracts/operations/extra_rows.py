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
    of = {"contract" if isinstance(owner, Contract) else "product": owner}
    return Extra.objects.bulk_create(Extra(**of, **rows.columns(Extra, vars(x))) for x in forms)


def stored_extras(owner: Owner) -> list[ExtraForm]:
    return [ExtraForm.model_validate(each) for each in owner.extras.all()]


def check_extras(owner: Owner, forms: Sequence[ExtraForm], *, beside: Sequence[ExtraForm]) -> None:
    EXTRAS.check(len(forms) + len(beside), InvalidExtra)
    for one, other in combinations([*beside, *forms], 2):
        day = max(one.starts_on, other.starts_on)
        is_alike = (one.text, one.kind, one.value) == (other.text, other.kind, other.value)
        if is_alike and one.holds_on(day) and other.holds_on(day):
            raise ExtraExists(f"{owner.pk} has {one.text} on {day} already.")
    if isinstance(owner, Contract):
        for form in forms:
            _check_fits(owner, form)


def hand_on_extras(successors: Sequence[Contract]) -> None:
    """What is still to come goes along on a move, a change of product or a rollover."""
    for new in successors:
        if old := new.follows:
            for extra in old.extras.all():
                if extra.rules.is_one_day and extra.starts_on >= _end_of(old, new):
                    extra.starts_on, extra.ends_on = max(extra.starts_on, new.starts_on), None
                elif extra.rules.is_one_day or (extra.ends_on or date.max) <= new.starts_on:
                    continue
                extra.pk, extra.contract = None, new
                extra.save()


def _end_of(old: Contract, new: Contract) -> date:
    """Someone who moves in before moving out has no ending yet."""
    leg = MoveLeg.objects.filter(new_contract=new).first()
    return leg.move.move_out_on if leg else old.ends_on or new.starts_on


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
