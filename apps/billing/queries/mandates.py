"""Which mandates allow a debit: invoices announce one by the rule that collections follow."""

from datetime import date

from django.db.models import QuerySet
from django.db.models.functions import Coalesce

from apps.contracts.models import Mandate
from kestrel.core.periods import add_months

LAPSES_AFTER_MONTHS = Mandate.LAPSES_AFTER_MONTHS


def valid_mandates(day: date) -> QuerySet[Mandate]:
    """One that was never used counts as unused since it was signed."""
    return Mandate.objects.alias(unused_since=Coalesce("last_used_on", "signed_on")).filter(
        ended_on=None,
        signed_on__lte=day,
        unused_since__gt=add_months(day, -LAPSES_AFTER_MONTHS),
    )
