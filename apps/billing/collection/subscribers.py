from django.utils import timezone

from apps.billing.collection import operations
from apps.billing.collection.events import SendReminder
from kestrel.events.bus import handles


@handles(SendReminder)
def send_reminder(command: SendReminder) -> dict[str, str]:
    sent = operations.send_reminder(command.customer_id, today=timezone.localdate())
    return {"level": str(sent.level), "amount": str(sent.amount)}
