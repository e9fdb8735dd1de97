"""The demo's bank, which answers a collection with a camt.053 statement."""

from datetime import datetime
from decimal import Decimal
from io import BytesIO

from django.db.models import Sum
from django.template.loader import render_to_string

from apps.billing.collection import operations as collection
from apps.billing.collection.models import BankStatement, Batch, OnlinePayment, Payout
from kestrel.core.uploads import Upload
from kestrel.demo.book import IBAN
from kestrel.demo.provider import FEE, PAYS_OUT_AS


def pay_out(batch: Batch, *, returning: str | None, now: datetime) -> None:
    """The debits of the customer `returning` come back for lack of funds. The provider
    pays out what it has been paid since the statement before."""
    orders = list(batch.orders.select_related("customer").order_by("pk"))
    entries = [(order, False) for order in orders]
    entries += [(order, True) for order in orders if order.customer_id == returning]
    previous = BankStatement.objects.filter(account=IBAN).order_by("last_day").last()
    opening = (previous.closing if previous else None) or Decimal("0.00")
    moved = sum(-order.amount if returned else order.amount for order, returned in entries)
    online = OnlinePayment.objects.filter(
        created_at__date__gt=previous.last_day if previous else batch.execute_on,
        created_at__date__lte=batch.execute_on,
        status=OnlinePayment.Status.PAID,
    )
    fees = FEE * online.count()
    payout = online.aggregate(sum=Sum("amount", default=0))["sum"] - fees
    reference = f"DEMO-{batch.execute_on:%Y%m%d}"
    context = {
        "reference": reference,
        "account": IBAN,
        "day": batch.execute_on,
        "balances": {"OPBD": opening, "CLBD": opening + moved + payout},
        "entries": entries,
        "payout": payout,
        "provider": PAYS_OUT_AS,
    }
    statement = render_to_string("demo/camt053.xml", context).encode()
    collection.import_statements(Upload(f"{reference}.xml", BytesIO(statement)), now=now)
    for booked in Payout.objects.filter(reference=reference):
        collection.set_fees(booked, fees)
