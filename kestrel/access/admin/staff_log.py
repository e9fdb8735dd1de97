from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.template.defaultfilters import linebreaksbr
from django.utils.html import format_html

from kestrel.access.models import StaffChange
from kestrel.core.modeladmin import ReadOnlyAdmin


@admin.register(StaffChange)
class StaffLogAdmin(ReadOnlyAdmin[StaffChange]):
    list_display = ["action_time", "user", "content_type", "subject", "change"]
    list_display_links = None
    list_filter = [("user", admin.RelatedOnlyFieldListFilter), "action_time"]
    list_select_related = ["user", "content_type"]
    search_fields = ["=object_id", "object_repr", "change_message"]
    ordering = ["-pk"]

    def subject(self, entry: LogEntry) -> str:
        url = entry.object_id and entry.get_admin_url()
        return (
            format_html('<a href="{}">{}</a>', url, entry.object_repr) if url else entry.object_repr
        )

    def change(self, entry: LogEntry) -> str:
        return linebreaksbr(entry.get_change_message())
