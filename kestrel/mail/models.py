import uuid

from django.db import models

from kestrel.core.choices import Choices


class Mail(models.Model):
    class Status(Choices):
        QUEUED = "queued"
        SENT = "sent"
        KEPT = "kept", "Kept: no mail server is set"
        FAILED = "failed", "Could not be delivered"
        POSTED = "posted", "Sent by post"
        DROPPED = "dropped", "Left unsent"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    key = models.TextField(unique=True, help_text="Its occasion, for which there is one mail.")
    customer_id = models.CharField("customer", max_length=64, blank=True, db_index=True)
    to = models.CharField(max_length=254, blank=True)
    subject = models.TextField()
    body = models.TextField()
    language = models.CharField(max_length=2, blank=True, db_default="")
    attachment = models.TextField(blank=True)
    confidential = models.BooleanField(
        default=False, help_text="It holds a link to log in with, so its text goes once it is sent."
    )
    personal = models.BooleanField(
        default=False, db_default=False, help_text="It is not for the customer's administrator."
    )
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    failure = models.TextField(blank=True)
    refused_at = models.DateTimeField(
        null=True, blank=True, help_text="When the server last did not allow it to be sent."
    )
    created_at = models.DateTimeField(db_index=True)
    sent_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "mail"
        indexes = [
            models.Index(
                fields=["created_at"], condition=models.Q(status="failed"), name="failed_mail"
            ),
            models.Index(
                fields=["created_at"],
                condition=models.Q(to="", status__in=["queued", "kept"]),
                name="mail_without_address",
            ),
        ]

    def __str__(self) -> str:
        return self.subject


UNDELIVERED = models.Q(status=Mail.Status.FAILED) | models.Q(
    to="", status__in=[Mail.Status.QUEUED, Mail.Status.KEPT]
)
