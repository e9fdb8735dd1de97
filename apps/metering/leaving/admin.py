from django.contrib import admin

from apps.metering.leaving.models import FinalReading
from kestrel.core.modeladmin import ReadOnlyAdmin


@admin.register(FinalReading)
class FinalReadingAdmin(ReadOnlyAdmin[FinalReading]):
    list_display = (
        "ending",
        "recorded_at",
        "import_register",
        "export_register",
        "estimated_intervals",
    )
    list_filter = (("recorded_at", admin.EmptyFieldListFilter),)
    list_select_related = ("ending",)
    search_fields = ("ending__contract__id__exact", "ending__contract__connection__ean__exact")
    ordering = ("-ending__ends_on",)
