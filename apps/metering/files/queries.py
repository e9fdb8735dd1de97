from apps.metering.files.exports import Export
from apps.metering.files.models import SavedLayout
from kestrel.core.refusals import NotFound

__all__ = ["Export", "LayoutNotFound", "saved_layout"]


class LayoutNotFound(NotFound):
    pass


def saved_layout(id: int) -> SavedLayout:
    if not (saved := SavedLayout.objects.filter(pk=id).first()):
        raise LayoutNotFound(f"There is no layout {id}.")
    return saved
