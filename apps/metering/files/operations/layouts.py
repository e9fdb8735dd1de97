"""The staff's own layouts."""

from datetime import datetime

from django.db import IntegrityError, transaction

from apps.metering.files.layouts import DECLARED
from apps.metering.files.models import SavedLayout
from apps.metering.files.schemas import LayoutForm
from kestrel.core.limits import SAVED_LAYOUTS
from kestrel.core.refusals import Conflict


class LayoutNameTaken(Conflict):
    pass


class TooManyLayouts(Conflict):
    pass


def save_layout(
    form: LayoutForm, saved: SavedLayout | None = None, *, now: datetime
) -> SavedLayout:
    """A new one, or in place of `saved`."""
    saved = saved or SavedLayout()
    others = SavedLayout.objects.exclude(pk=saved.pk).values_list("name", flat=True)
    SAVED_LAYOUTS.check(len(others) + 1, TooManyLayouts)
    taken = LayoutNameTaken(f"There is a layout called {form.name!r} already.")
    if form.name.casefold() in map(str.casefold, [*DECLARED, *others]):
        raise taken
    saved.name, saved.changed_at = form.name, now
    saved.definition = form.model_dump(by_alias=True, exclude={"name"}, exclude_defaults=True)
    try:
        with transaction.atomic():
            saved.save()
    except IntegrityError:
        raise taken from None
    return saved


def delete_layout(saved: SavedLayout) -> None:
    saved.delete()
