"""What stands in the way: of the installation, and then of a batch of customers at a time."""

from collections.abc import Iterator, Sequence
from datetime import date
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.admin.utils import quote
from django.db.models import OuterRef, Subquery
from django.urls import reverse
from django.utils import timezone

from apps.billing import queries as billing
from apps.billing.fuel_mix import queries as fuel_mix
from apps.billing.queries.mandates import valid_mandates
from apps.contracts import queries as contracts
from apps.contracts.models import Contract, Customer, Mandate
from apps.metering import queries as metering
from apps.metering.models import Point
from apps.switching import queries as switching
from apps.switching.models import Reconciliation
from kestrel.backoffice.models import Obstacle
from kestrel.core.health import disk_warnings
from kestrel.core.notation import day
from kestrel.core.periods import add_months
from kestrel.events.models import ParkedSubject
from kestrel.mail.models import Mail

# Where what billing lacks is mended: the page of a field of the contract, or a list. The rest is
# mended from the list of held contracts.
PAGES = {
    "no_instalment": ("contracts_contract", "pk"),
    "no_price": ("contracts_product", "product_id"),
    "no_feed_in_price": ("contracts_product", "product_id"),
    "no_grid_fee": ("contracts_connection", "connection_id"),
    "no_tax_row": ("billing_taxrow", None),
    "above_last_band": ("billing_taxrow", None),
    "missing_readings": ("metering_point", "connection_id"),
    "coarse_readings": ("metering_point", "connection_id"),
    "readings_under_review": ("metering_finding", None),
    "missing_market_prices": ("market_priceday", None),
    "group_lacks_readings": ("sharing_sharinggroup", None),
    "parked_event": ("events_parkedsubject", None),
}


def obstacles(*, today: date) -> Iterator[list[Obstacle]]:
    yield list(of_the_installation())
    for batch in customer_batches():
        yield list(of_customers(batch, today=today))


def customer_batches(after: str = "") -> Iterator[list[Customer]]:
    customers = Customer.objects.filter(anonymised_at=None).order_by("pk")
    while batch := list(customers.filter(pk__gt=after)[: settings.KESTREL_BILL_BATCH]):
        yield batch
        after = batch[-1].pk


def of_the_installation() -> Iterator[Obstacle]:
    if (supplier := billing.supplier()) is None:
        detail = "Every invoice states the supplier's own details, and they are missing."
        yield _at("billing_supplier", None, "no_supplier", "supplier", detail)
    elif not supplier.creditor_id and Mandate.objects.filter(ended_on=None).exists():
        detail = "Customers have mandates, but without a creditor id nothing can be debited."
        yield _at("billing_supplier", supplier.pk, "no_creditor_id", "supplier", detail)
    for row in billing.tax_rows().filter(provisional=True):
        detail = f"Settlements of days from {day(row.starts_on)} wait until it is confirmed."
        yield _at("billing_taxrow", row.pk, "provisional_tax_row", str(row.starts_on), detail)
    yield from _fuel_mixes()
    if not settings.KESTREL_SMTP_URL:
        detail = "No invoice is mailed. Set this to your mail server, and start Kestrel again."
        yield Obstacle(code="no_mail_server", subject="KESTREL_SMTP_URL", detail=detail)
    elif urlsplit(settings.KESTREL_URL).hostname in ("127.0.0.1", "localhost"):
        detail = f"Links in mail lead to {settings.KESTREL_URL}, which customers cannot reach."
        yield Obstacle(code="no_public_address", subject="KESTREL_URL", detail=detail)
    if switching.is_practice():
        detail = "The market's answers are made up, so no customer is really switched."
        yield Obstacle(code="practice_market", subject="KESTREL_MARKET_GATEWAY", detail=detail)
    if (run := Reconciliation.objects.order_by("pk").last()) and not run.agrees:
        detail = f"The hub's latest list does not agree with the contracts. {run.summary}"
        yield _at("switching_reconciliation", run.pk, "hub_differs", str(run.on), detail)
    if dead := ParkedSubject.objects.filter(retry_at=None).count():
        detail = f"Events of {dead:,} subjects have failed, and wait to be retried or skipped."
        yield _at("events_parkedsubject", None, "dead_letters", "events", detail)
    for warning in disk_warnings():
        yield Obstacle(code="disk_nearly_full", subject="disk", detail=warning)


def of_customers(batch: Sequence[Customer], *, today: date) -> Iterator[Obstacle]:
    """Only of the contracts that still have an invoice to come."""
    lacks = billing.lacks(list(contracts.contracts().filter(customer__in=batch)), today=today)
    metered = Point.objects.in_bulk([each.connection_id for each in lacks if lacks[each]])
    for contract, found in lacks.items():
        for code, detail in found.items():
            page, field = PAGES.get(code, ("billing_hold", None))
            if page == "metering_point" and contract.connection_id not in metered:
                page = "contracts_connection"  # where its first reading is entered
            key = getattr(contract, field) if field else None
            yield _at(page, key, code, contract.pk, detail, search=contract.connection_id)
    yield from _of_the_year_end(list(lacks), today)
    yield from _of_connections(list(lacks), today)
    billed = {contract.customer_id for contract in lacks}
    yield from _of_getting_paid([each for each in batch if each.pk in billed], today)


def _of_the_year_end(billed: Sequence[Contract], today: date) -> Iterator[Obstacle]:
    """From December, until the year that needs the reading has been settled."""
    new_year = metering.year_end(today)
    if today < add_months(new_year, -1):
        return
    without = metering.contracts_without_reading(new_year, today=today)
    ids = set(without.filter(pk__in=[x.pk for x in billed]).values_list("pk", flat=True))
    for each in billing.still_to_settle([x for x in billed if x.pk in ids], new_year, today=today):
        ean, code = each.connection_id, "no_year_end_reading"
        detail = f"{ean} has no interval data, and no meter reading of {day(new_year)}."
        yield _at("contracts_connection", ean, code, each.pk, detail)


def _of_connections(billed: Sequence[Contract], today: date) -> Iterator[Obstacle]:
    for contract in billed:
        if contract.supplies_on(today) and not contract.connection.is_connected:
            detail = f"{contract.connection_id} is billed, but marked as not connected."
            ean = contract.connection_id
            yield _at("contracts_connection", ean, "not_connected", contract.pk, detail)


def _of_getting_paid(batch: Sequence[Customer], today: date) -> Iterator[Obstacle]:
    ids = [customer.pk for customer in batch]
    tried = Mail.objects.filter(
        customer_id=OuterRef("pk"),
        to__in=[OuterRef("email"), OuterRef("administrator_email")],
        status__in=[Mail.Status.SENT, Mail.Status.FAILED],
    )
    last = Subquery(tried.order_by("-created_at").values("status")[:1])
    refused = Customer.objects.filter(pk__in=ids).alias(last=last).filter(last=Mail.Status.FAILED)
    bounced = set(refused.values_list("pk", flat=True))
    for customer in batch:
        if not customer.post_email or customer.pk in bounced:
            why = (
                "The last mail was refused" if customer.post_email else "There is no e-mail address"
            )
            detail = f"{why}, so invoices and notices of debits have to go by post."
            yield _at(
                "contracts_customer", customer.pk, "unreachable_customer", customer.pk, detail
            )
    standing = Mandate.objects.filter(customer__in=ids, ended_on=None, signed_on__lte=today)
    valid = valid_mandates(today).filter(customer__in=ids)
    for pk in standing.exclude(pk__in=valid).values_list("customer", flat=True):
        detail = "The mandate was not used for 36 months, so nothing can be debited on it."
        yield _at("contracts_customer", pk, "lapsed_mandate", pk, detail)


def _fuel_mixes() -> Iterator[Obstacle]:
    for year, product in fuel_mix.missing(today=timezone.localdate()):
        detail = f"The fuel mix of {year} is missing. It is due by 1 May {year + 1}."
        link = reverse("admin:fuel_mix_fuelmix_add", query={"year": year, "product": product or ""})
        yield Obstacle(code="no_fuel_mix", subject=product or "supplier", detail=detail, link=link)


def _at(
    page: str, key: str | int | None, code: str, subject: str, detail: str, search: str = ""
) -> Obstacle:
    """With a link to the row with this key, or else to the list."""
    if key is not None:
        link = reverse(f"admin:{page}_change", args=[quote(key)])
    else:
        link = reverse(f"admin:{page}_changelist")
        link += f"?q={search}" if search and page.startswith(("metering", "billing_hold")) else ""
    return Obstacle(code=code, subject=subject, detail=detail, link=link)
