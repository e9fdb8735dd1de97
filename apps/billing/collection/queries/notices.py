"""Which notices have gone out."""

from collections.abc import Collection
from datetime import date

from django.conf import settings
from django.utils import timezone

from apps.contracts.models import WITHOUT_POST_EMAIL, Customer
from kestrel.mail.models import Mail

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
        without = Customer.objects.filter(WITHOUT_POST_EMAIL, pk__in=customer_ids)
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
