from datetime import datetime

from django.db import transaction

from apps.contracts import operations as contracts
from apps.contracts.models import Consent, Customer
from apps.contracts.schemas import CustomerChange
from apps.portal.models import MonthlyMail


@transaction.atomic
def set_preferences(
    customer: Customer, *, language: str, monthly_mail: bool, consent: bool, now: datetime
) -> None:
    contracts.change_customer(customer.pk, CustomerChange(language=Customer.Language(language)))
    MonthlyMail.objects.update_or_create(customer=customer, defaults={"wanted": monthly_mail})
    if consent:
        contracts.give_consent([customer.pk], source=Consent.Source.PORTAL, now=now)
    else:
        contracts.withdraw_consent(customer.pk, now=now)
