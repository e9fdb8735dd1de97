"""What adding and changing have in common, for every kind of row."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from django.db import IntegrityError, transaction
from django.db.models import Model

from apps.contracts.models import Customer
from apps.contracts.schemas import Address
from kestrel.core.refusals import Conflict, Refusal

Row = TypeVar("Row", bound=Model)


class AlreadyExists(Conflict):
    pass


class UnknownReference(Refusal):
    pass


def insert_new(model: type[Row], rows: Sequence[Row], *, key: str = "pk") -> None:
    """Refuses, by name, a `key` that is given twice or is in use."""
    noun = model._meta.verbose_name
    keys = [getattr(row, key) for row in rows]
    if twice := [each for each, count in Counter(keys).items() if count > 1]:
        raise AlreadyExists(f"The {noun} {_some(twice)} is given twice.")
    try:
        with transaction.atomic():
            # In order, so that two requests with the same keys do not deadlock.
            model._base_manager.bulk_create(sorted(rows, key=lambda row: getattr(row, key)))
    except IntegrityError:
        existing = model._base_manager.filter(**{f"{key}__in": keys}).values_list(key, flat=True)
        if not existing:
            raise
        raise AlreadyExists(f"The {noun} {_some(list(existing))} exists already.") from None


def referred_to(model: type[Row], keys: Iterable[str], *, lock: bool = False) -> dict[str, Row]:
    """The rows that a form names, all of which must exist."""
    wanted = set(keys)
    rows = model._base_manager.filter(pk__in=wanted).order_by("pk")
    found = {row.pk: row for row in (rows.select_for_update(no_key=True) if lock else rows)}
    if missing := wanted - found.keys():
        raise UnknownReference(f"There is no {model._meta.verbose_name} {_some(missing)}.")
    return found


def columns(model: type[Model], values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a form's values that the model stores itself, as it stores them."""
    values = dict(values)
    if "address" in values:
        values |= dict(values["address"] or dict.fromkeys(Address.model_fields))
    if "administrator" in values:
        other = dict(values["administrator"] or {})
        other |= dict(other.get("address", {}))
        values |= {x: other.get(x.removeprefix("administrator_")) for x in Customer.ADMINISTRATOR}
    return {
        field.attname: "" if values[field.name] is None and not field.null else values[field.name]
        for field in model._meta.concrete_fields
        if field.name in values
    }


def given(change: Any) -> dict[str, Any]:
    """The values of a change that its sender did not leave out."""
    return {name: getattr(change, name) for name in change.model_fields_set}


def update(row: Model, values: Mapping[str, Any]) -> set[str]:
    """Saves what differs, and returns the names of those fields."""
    stored = columns(type(row), values)
    changed = {name for name, value in stored.items() if getattr(row, name) != value}
    for name in changed:
        setattr(row, name, stored[name])
    row.save(update_fields=changed)
    return changed


def _some(keys: Collection[str]) -> str:
    first = ", ".join(sorted(keys)[:5])
    return first if len(keys) <= 5 else f"{first} (and {len(keys) - 5} more)"
