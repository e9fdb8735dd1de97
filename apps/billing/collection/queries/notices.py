"""Which notices have gone out, and which have to go by post."""

from collections.abc import Collection
from datetime import date

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.billing.collection.models import Letter, Reminder
from apps.billing.ledger.queries import open_items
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
    """Every invoice; and reminders, plans and failed payments, unless they have been settled."""
    reminded = Reminder.objects.filter(
        customer=OuterRef("customer_id"), mail_key=OuterRef("key"), item__open__gt=0
    )
    unsettled = open_items().filter(customer=OuterRef("customer_id"))
    return Letter.objects.filter(
        Q(status=Mail.Status.FAILED) | Q(to="", status__in=WAITING),
        Q(key__startswith="invoice:")
        | Q(Exists(reminded), key__startswith="reminder:")
        | Q(Exists(unsettled), key__regex="^(plan|return):"),
    )
