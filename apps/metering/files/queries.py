from apps.metering.files.exports import Export
from apps.metering.files.last_year import last_year_in
from apps.metering.files.models import SavedLayout
from kestrel.core.refusals import NotFound

__all__ = ["Export", "LayoutNotFound", "last_year_in", "saved_layout"]


class LayoutNotFound(NotFound):
    pass


def saved_layout(id: int) -> SavedLayout:
    if not (saved := SavedLayout.objects.filter(pk=id).first()):
        raise LayoutNotFound(f"There is no layout {id}.")
    return saved
