"""The report that comes from the customers' positions. Its docstring is shown."""

from collections.abc import Iterator

from django.db.models import Q
from django.utils import timezone

from apps.billing.collection.models import Order
from apps.billing.collection.queries import positions
from apps.billing.ledger.models import Cancellation, Item, Kind
from apps.billing.reports.tables import Row
from apps.contracts.models import Customer
from kestrel.core.periods import Period

AMOUNTS = ["owed", "at_bank", "in_plan", "disputed", "written_off", "awaiting_rebill", "refundable"]


def today(period: Period) -> Iterator[Row]:
    """What each customer owes now, and what is being done about it. The period does not count."""
    items = Item.objects.filter(~Q(open=0) | Q(entry__kind=Kind.WRITE_OFF)).values("customer")
    orders = Order.objects.filter(status=Order.Status.PENDING).values("customer")
    rebills = Cancellation.objects.filter(awaits_rebill=True).values("invoice__customer")
    customers = Customer.objects.filter(pk__in=items.union(orders, rebills)).order_by("pk")
    names = dict(customers.values_list("pk", "name"))
    for own in positions(names, today=timezone.localdate()):
        if any(amounts := [getattr(own, name) for name in AMOUNTS]):
            yield own.customer_id, names[own.customer_id], *amounts
