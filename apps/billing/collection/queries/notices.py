"""Which notices have gone out, and which have to go by post."""

from collections.abc import Collection
from datetime import date

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.billing.collection.models import Letter, Reminder
from apps.contracts.models import Customer
from kestrel.mail.models import Mail

WAITING = [Mail.Status.QUEUED, Mail.Status.KEPT]
GONE = [Mail.Status.SENT, Mail.Status.POSTED]


class Notices:
    """The mails of these keys. Without a mail server, one that has an address counts as sent:
    the supplier then delivers by other means."""

    def __init__(
        self, keys: Collection[str], customer_ids: Collection[str], *, today: date
    ) -> None:
        self.today = today
        mails = Mail.objects.filter(key__in=keys)
        self.mails = {
            row[0]: row[1:] for row in mails.values_list("key", "to", "status", "sent_at")
        }
        without = Customer.objects.filter(pk__in=customer_ids, email="")
        self.unreachable = set(without.values_list("pk", flat=True))

    def went_out(self, key: str, customer_id: str, written_on: date) -> date | None:
        """One that is still queued goes today at the earliest."""
        if key not in self.mails:
            return None if customer_id in self.unreachable else written_on
        to, status, sent_at = self.mails[key]
        if status in GONE:
            return max(written_on, timezone.localdate(sent_at))
        if status == Mail.Status.FAILED or not to:
            return None
        is_queued = status == Mail.Status.QUEUED and settings.KESTREL_SMTP_URL
        return max(written_on, self.today) if is_queued else written_on


def letters_to_post() -> QuerySet[Letter]:
    """Invoices, plans, failed debits, and reminders of what is still open."""
    unpaid = Reminder.objects.filter(
        customer=OuterRef("customer_id"), mail_key=OuterRef("key"), item__open__gt=0
    )
    undelivered = Q(status=Mail.Status.FAILED) | Q(to="", status__in=WAITING)
    return Letter.objects.filter(
        undelivered, Q(key__regex="^(invoice|plan|return):") | Exists(unpaid)
    )
