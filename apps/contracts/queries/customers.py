from collections.abc import Iterable
from datetime import date

from django.db.models import QuerySet

from apps.contracts.models import Consent, Contract, Customer, Mandate
from apps.contracts.queries.contracts import running_after
from kestrel.core.refusals import NotFound


class NoSuchCustomer(NotFound):
    pass


def customer(customer_id: str) -> Customer:
    try:
        return Customer.objects.get(pk=customer_id)
    except Customer.DoesNotExist:
        raise NoSuchCustomer(f"There is no customer {customer_id}.") from None


def customers_with_address_of(customer: Customer) -> QuerySet[Customer]:
    """The others who have this e-mail address, and so share a login."""
    others = Customer.objects.exclude(pk=customer.pk).exclude(email="")
    return others.filter(email__iexact=customer.email).order_by("pk")


def customers_told_of_prices(product_code: str, starts_on: date) -> QuerySet[Customer]:
    """Households and businesses that are on the product on that day or later, in order of id."""
    supplied = Contract.objects.filter(running_after(starts_on), product=product_code)
    return Customer.objects.filter(pk__in=supplied.values("customer")).order_by("pk")


def mandates(customer_ids: Iterable[str]) -> dict[str, Mandate]:
    """Each customer's mandate that has not ended, where they have one."""
    found = Mandate.objects.filter(customer__in=customer_ids, ended_on=None)
    return {mandate.customer_id: mandate for mandate in found}


def consents(customer_ids: Iterable[str]) -> dict[str, Consent]:
    """Each customer's consent to quarter-hour data, where it holds."""
    found = Consent.objects.filter(customer__in=customer_ids, withdrawn_at=None)
    return {consent.customer_id: consent for consent in found}
