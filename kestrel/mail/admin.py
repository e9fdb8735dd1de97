from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from kestrel.core.downloads import download
from kestrel.core.modeladmin import ReadOnlyAdmin, button
from kestrel.mail import operations
from kestrel.mail.attachments import make_attachments, zipped
from kestrel.mail.models import Mail


@admin.register(Mail)
class MailAdmin(ReadOnlyAdmin[Mail]):
    list_display = ["subject", "to", "customer_id", "status", "created_at"]
    list_filter = ["status"]
    search_fields = ["=to", "=customer_id"]
    ordering = ["-created_at"]

    def get_fields(self, request: HttpRequest, obj: Mail | None = None) -> list[Any]:
        # Whoever reads a link to log in with can become that customer.
        hidden = obj and obj.confidential and not request.user.has_perm("contracts.change_customer")
        text = [] if hidden else ["body"]
        return ["to", "customer_id", "subject", *text, "status", "failure", "created_at", "sent_at"]

    @button("Attachment", permission="view", when=lambda mail: bool(mail.attachment))
    def attachment(self, request: HttpRequest, mail: Mail) -> HttpResponse:
        files = make_attachments(mail.attachment)
        return download(*(zipped("attachments.zip", files) if files[1:] else files[0]))

    @button("Send", on="selection")
    def send(self, request: HttpRequest, mails: QuerySet[Mail]) -> str:
        """Only mail that was kept or could not be delivered goes out."""
        return f"Queued {operations.send_again(mails)}."
