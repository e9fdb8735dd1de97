"""A subscriber, which sends a mail of the plugin's own."""

from collections.abc import Sequence

from apps.billing import queries as billing
from apps.billing.events import InvoiceIssued
from kestrel import sdk
from kestrel_example.bills import TREE_FUND


@sdk.subscriber("example.thanks", to=[InvoiceIssued])
def thank(events: Sequence[InvoiceIssued]) -> None:
    issued = billing.invoices().filter(number__in=[each.number for each in events])
    for invoice in issued.select_related("customer"):
        given = sum(line.amount for line in invoice.lines if line.type is TREE_FUND)
        if given > 0:
            sdk.send_template(
                "trees",
                key=f"trees:{invoice.number}",
                customer=invoice.customer,
                context={"amount": given},
            )
