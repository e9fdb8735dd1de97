from datetime import datetime

from django.utils import timezone

from apps.contracts.models import Contract, Customer, Ending
from kestrel.events.sagas.models import Saga


def erase_details(customer: Customer, *, now: datetime) -> None:
    """Leaves the customer's id, and the dates and terms that their invoices rest on."""
    personal = ["email", "street", "number", "postcode", "city", "vat_id", "iban", "bic"]
    personal += ["buyer_reference", "purchase_order"]
    personal += ["phone", "other_phone", "chamber_of_commerce", *Customer.ADMINISTRATOR]
    Customer.objects.filter(pk=customer.pk).update(
        name="Anonymised", anonymised_at=now, debit_day=None, **dict.fromkeys(personal, "")
    )
    customer.mandates.filter(ended_on=None).update(ended_on=timezone.localdate(now))
    customer.mandates.update(iban="", original_iban="", end_reason="")
    customer.consents.filter(withdrawn_at=None).update(withdrawn_at=now)
    customer.moves.update(note_for_staff="")
    Saga.objects.filter(pk__in=customer.moves.values("pk")).update(reason="")
    Ending.objects.filter(contract__customer=customer).update(reason="", revoked_reason="")
    Contract.of_any_status.filter(customer=customer).update(void_reason="")
