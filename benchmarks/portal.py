"""The portal's pages for a household with two years of history, and for one with twenty."""

import sys
from datetime import date
from functools import partial

from dateutil.relativedelta import relativedelta
from django.db import transaction
from django.test import Client
from django.test.utils import setup_test_environment
from django.utils import timezone

from apps.billing import operations as billing
from apps.billing.collection.operations import set_off
from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import Kind, Role
from apps.billing.models import Invoice, TaxRow
from apps.contracts.queries import customer
from apps.portal.operations import create_login
from benchmarks import book
from benchmarks.harness import database, medians_in_turn, report, scale, seconds_of
from kestrel.core.periods import Period

LONG_AGO = date(2000, 1, 1)
YEAR_VIEW = "/usage/{ean}/?view=year"
PAGES = [
    "/",
    "/usage/{ean}/?view=day",
    "/usage/{ean}/?view=month&unit=eur",
    "/usage/{ean}/?view=year&unit=eur",
    "/what-if/{ean}/",
    "/invoices/",
    "/statement/",
]


def live_for(years: int, *, billed: bool = True) -> str:
    """A household with that many years of readings and monthly invoices, up to today."""
    today = timezone.localdate()
    history = Period(today.replace(day=1) - relativedelta(years=years), today)
    [ean] = book.add_households(range(years, years + 1), since=history.start)
    for month in history.months():
        book.upload([ean], month)
    if not billed:
        return ean
    outcome = billing.bill_contracts([ean], until=today, now=timezone.now())
    if outcome.issued != 12 * years:
        sys.exit(f"Issued {outcome.issued} invoices in {years} years: {outcome.held}")
    pay_all_but_the_last(ean, today)
    return ean


def pay_all_but_the_last(customer_id: str, today: date) -> None:
    *paid, _ = Invoice.objects.filter(customer=customer_id).order_by("pk")
    payments = [
        ledger.NewEntry(
            kind=Kind.PAYMENT,
            dated_on=today,
            customer_id=customer_id,
            postings=ledger.transfer(invoice.total, debit=Role.BANK, credit=Role.RECEIVABLES),
        )
        for invoice in paid
        if invoice.total > 0
    ]
    with transaction.atomic():
        ledger.post(payments)
        set_off([customer_id], on=today)


def tax_every_year() -> None:
    TaxRow.objects.update(provisional=False)
    earliest = TaxRow.objects.earliest("starts_on")
    earliest.pk, earliest.starts_on = None, LONG_AGO
    earliest.save()


class Visitor:
    def __init__(self, ean: str) -> None:
        self.ean, self.client = ean, Client()
        self.client.force_login(create_login(customer(ean), "only for benchmarks"))

    def visit(self, page: str) -> None:
        if (status := self.client.get(page.format(ean=self.ean)).status_code) != 200:
            sys.exit(f"{page} answers {status}.")


def main() -> None:
    scale()  # the calendar has no room for more
    setup_test_environment()
    with database():
        book.keep_only("billing.booking", "portal.summaries")
        book.set_up_supplier(since=LONG_AGO)
        tax_every_year()
        visitors = [Visitor(live_for(years)) for years in (2, 20)]
        unbilled = Visitor(live_for(3, billed=False))
        book.tidy()
        # Without invoices billing has kept no sums, so a cost reads every interval of its year.
        for name, visitor in [("billed", visitors[0]), ("never billed", unbilled)]:
            views = [partial(visitor.visit, YEAR_VIEW + unit) for unit in ("", "&unit=eur")]
            kwh, euros = medians_in_turn(*(partial(seconds_of, each) for each in views), runs=25)
            report(f"The year view in kWh, {name}", kwh * 1000, "ms")
            report("  in euros", euros / kwh, "x the time")
        for page in PAGES:
            visits = [partial(seconds_of, partial(each.visit, page)) for each in visitors]
            short, long = medians_in_turn(*visits, runs=25)
            report(f"{page}, two years", short * 1000, "ms")
            report("  with twenty", long / short, "x the time")


if __name__ == "__main__":
    main()
