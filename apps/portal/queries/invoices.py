"""A customer's invoices."""

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from apps.billing.ledger import queries as ledger
from apps.billing.models import Invoice
from kestrel.core.money import cents


def invoices_of(customer_id: str) -> QuerySet[Invoice]:
    """Newest first, each with what is still `open` of it."""
    item = ledger.open_items().filter(customer=customer_id, entry__reference=OuterRef("number"))
    return (
        Invoice.objects.filter(customer=customer_id)
        .select_related("contract__connection", "credit_note")
        .annotate(open=Coalesce(Subquery(item.values("open")[:1]), cents(0)))
        .order_by("-pk")
    )
