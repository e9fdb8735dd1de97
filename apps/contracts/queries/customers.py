from collections.abc import Iterable

from apps.contracts.models import Consent, Customer, Mandate
from kestrel.core.refusals import NotFound


class NoSuchCustomer(NotFound):
    pass


def customer(customer_id: str) -> Customer:
    try:
        return Customer.objects.get(pk=customer_id)
    except Customer.DoesNotExist:
        raise NoSuchCustomer(f"There is no customer {customer_id}.") from None


def mandates(customer_ids: Iterable[str]) -> dict[str, Mandate]:
    """Each customer's mandate that has not ended, where they have one."""
    found = Mandate.objects.filter(customer__in=customer_ids, ended_on=None)
    return {mandate.customer_id: mandate for mandate in found}


def consents(customer_ids: Iterable[str]) -> dict[str, Consent]:
    """Each customer's consent to quarter-hour data, where it holds."""
    found = Consent.objects.filter(customer__in=customer_ids, withdrawn_at=None)
    return {consent.customer_id: consent for consent in found}
