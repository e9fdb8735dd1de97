from typing import Any

from django.http import HttpRequest

from apps.contracts.models import Extra
from apps.contracts.schemas import ExtraForm

from .base import TimelineInline


class ExtraInline(TimelineInline):
    """It gives money away, so it takes a permission of its own."""

    model = Extra
    fields = tuple(ExtraForm.model_fields)
    extra = 0
    verbose_name_plural = "extras and discounts"

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        may_change_page = super().has_change_permission(request, obj)
        return may_change_page and request.user.has_perm("contracts.change_extra")

    has_add_permission = has_delete_permission = has_change_permission
