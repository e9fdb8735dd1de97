from datetime import date

from apps.billing.collection import queries
from apps.billing.collection.models import Hold
from apps.contracts import queries as contracts

from .locking import locked


@locked()
def place_hold(customer_id: str, *, invoice: str = "", reason: str, today: date) -> Hold:
    """Pauses all reminders, or with an invoice, the reminders and debits of that one."""
    return Hold.objects.create(
        customer=contracts.customer(customer_id),
        item=queries.invoice_of(customer_id, invoice) if invoice else None,
        reason=reason,
        placed_on=today,
    )


def lift_hold(hold: Hold, *, today: date) -> None:
    hold.lifted_on = hold.lifted_on or today
    hold.save(update_fields=["lifted_on"])
