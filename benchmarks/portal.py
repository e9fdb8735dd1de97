"""The portal's pages for a household with two years of history, and for one with twenty."""

import sys
from datetime import date
from functools import partial

from dateutil.relativedelta import relativedelta
from django.test import Client
from django.test.utils import setup_test_environment
from django.utils import timezone

from apps.billing import operations as billing
from apps.billing.models import TaxRow
from apps.contracts.queries import customer
from apps.portal.operations import create_login
from benchmarks import book
from benchmarks.harness import database, median_of, report, scale, seconds_of
from kestrel.core.periods import Period

PAGES = [
    "/",
    "/usage/{ean}/?view=day",
    "/usage/{ean}/?view=month&unit=eur",
    "/usage/{ean}/?view=year&unit=eur",
    "/what-if/{ean}/",
    "/invoices/",
    "/statement/",
]


def live_for(years: int) -> str:
    """A household with that many years of readings and monthly invoices, up to today."""
    today = timezone.localdate()
    history = Period(today.replace(day=1) - relativedelta(years=years), today)
    TaxRow.objects.update(provisional=False)
    earliest = TaxRow.objects.earliest("starts_on")
    earliest.pk, earliest.starts_on = None, date(2000, 1, 1)
    earliest.save()
    [ean] = book.sign_up(1, since=history.start)
    for month in history.months():
        book.upload([ean], month)
    outcome = billing.bill_contracts([ean], until=today, now=timezone.now())
    if outcome.issued != 12 * years:
        sys.exit(f"Issued {outcome.issued} invoices in {years} years: {outcome.held}")
    book.tidy()
    return ean


def milliseconds(years: int) -> dict[str, float]:
    with database():
        book.keep_only("billing.booking", "portal.summaries")
        ean, client = live_for(years), Client()
        client.force_login(create_login(customer(ean), "only for benchmarks"))

        def visit(page: str) -> None:
            if (status := client.get(page.format(ean=ean)).status_code) != 200:
                sys.exit(f"{page} answers {status}.")

        return {
            page: 1000 * median_of(partial(seconds_of, partial(visit, page)), runs=15)
            for page in PAGES
        }


def main() -> None:
    scale()  # the calendar has no room for more
    setup_test_environment()
    short, long = milliseconds(2), milliseconds(20)
    for page in PAGES:
        report(f"{page}, two years", short[page], "ms")
        report("  with twenty", long[page] / short[page], "x the time")


if __name__ == "__main__":
    main()
