"""The demo's bank, which answers a collection with a camt.053 statement."""

from datetime import datetime
from decimal import Decimal
from io import BytesIO

from django.template.loader import render_to_string

from apps.billing.collection import operations as collection
from apps.billing.collection.models import BankStatement, Batch
from kestrel.core.uploads import Upload
from kestrel.demo.book import IBAN


def pay_out(batch: Batch, *, returning: str | None, now: datetime) -> None:
    """The debits of the customer `returning` come back for lack of funds."""
    orders = list(batch.orders.select_related("customer").order_by("pk"))
    entries = [(order, False) for order in orders]
    entries += [(order, True) for order in orders if order.customer_id == returning]
    previous = BankStatement.objects.filter(account=IBAN).order_by("last_day").last()
    opening = (previous.closing if previous else None) or Decimal("0.00")
    moved = sum(-order.amount if returned else order.amount for order, returned in entries)
    reference = f"DEMO-{batch.execute_on:%Y%m%d}"
    context = {
        "reference": reference,
        "account": IBAN,
        "day": batch.execute_on,
        "balances": {"OPBD": opening, "CLBD": opening + moved},
        "entries": entries,
    }
    statement = render_to_string("demo/camt053.xml", context).encode()
    collection.import_statements(Upload(f"{reference}.xml", BytesIO(statement)), now=now)
