from django.contrib import admin
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest
from django.utils import timezone

from apps.billing.collection import operations, queries
from apps.billing.collection.models import Letter
from kestrel.core.modeladmin import ReadOnlyAdmin, button


@admin.register(Letter)
class LetterAdmin(ReadOnlyAdmin[Letter]):
    list_display = ["subject", "customer_id", "why", "created_at"]
    search_fields = ["=customer_id"]
    ordering = ["created_at"]
    fields = ["customer_id", "why", "subject", "body", "created_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Letter]:
        return queries.letters_to_post().order_by("created_at")

    def why(self, letter: Letter) -> str:
        return letter.failure or "The customer has no e-mail address."

    @button("Print", on="selection", permission="view")
    def print(self, request: HttpRequest, letters: QuerySet[Letter]) -> FileResponse:
        return FileResponse(queries.letter_files(letters), as_attachment=True, filename="post.zip")

    @button("Mark as posted", on="selection")
    def mark_posted(self, request: HttpRequest, letters: QuerySet[Letter]) -> str:
        """The notice of a debit, and the time that a reminder allows, then run from today."""
        return f"Posted: {operations.mark_posted(letters, now=timezone.now())}."
