"""Billing's part of `kestrel audit`."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal

from django.db import transaction

from apps.billing.cycle.account import ContractAccount, Year
from apps.billing.models import BilledDays, Invoice
from apps.billing.queries.accounts import accounts_of, sums_of
from apps.billing.queries.history import in_batches, invoices_by_year
from apps.billing.queries.measuring import Summed, measure
from apps.billing.queries.plans import year_spans
from apps.billing.rating.lines import ZERO, difference, net_of, vat_on
from apps.billing.rating.rate import rate
from apps.billing.rating.terms import version_of
from apps.contracts.models import Contract
from apps.contracts.queries import contracts
from apps.metering.queries import readings_kept_from
from kestrel.core.periods import Period
from kestrel.core.sql import run

CENT = Decimal("0.01")

GAPS = """
SELECT before + 1, id - 1 FROM (
    SELECT id, lag(id, 1, 0) OVER (ORDER BY id) AS before FROM (
        SELECT id FROM billing_invoice UNION ALL SELECT last + 1 FROM billing_invoicecounter
    ) AS ids
) AS steps WHERE id <> before + 1
"""
BILLED_TWICE = """
SELECT one.ean, greatest(one.starts_on, other.starts_on), one.contract_id, other.contract_id
FROM billing_billeddays one JOIN billing_billeddays other ON one.ean = other.ean
    AND one.id < other.id AND one.starts_on < other.ends_on AND other.starts_on < one.ends_on
"""
UNBOOKED = """
SELECT number, total, sum(posting.amount)
FROM billing_invoice invoice
LEFT JOIN ledger_entry entry ON reference = number AND entry.kind IN ('invoice', 'credit_note')
    AND entry.customer_id = invoice.customer_id
LEFT JOIN ledger_posting posting ON entry_id = entry.id AND role = 'receivables'
GROUP BY invoice.id HAVING total IS DISTINCT FROM sum(posting.amount)
"""


def audit() -> Iterator[str]:
    """One sentence per fault. A correction that the next bill run will make is no fault."""
    for first, last in run(GAPS):
        yield f"The invoice numbers {first} through {last} are missing."
    for ean, day, one, other in run(BILLED_TWICE):
        yield f"{day} is billed twice on {ean:018}: to {one} and to {other}."
    for number, total, booked in run(UNBOOKED):
        yield f"Invoice {number} is for {total}, and the ledger has {booked or 'nothing'} for it."
    for batch in in_batches(contracts()):
        yield from _check_batch([each.pk for each in batch])


@transaction.atomic
def _check_batch(contract_ids: Sequence[str]) -> list[str]:
    """Under the contracts' locks, so that a bill run cannot pass halfway through."""
    found = contracts().filter(pk__in=contract_ids).order_by("pk")
    batch = list(found.select_for_update(no_key=True, of=["self"]))
    accounts, invoices = accounts_of(batch), invoices_by_year(batch)
    days: dict[str, list[Period]] = {pk: [] for pk in accounts}
    rows = BilledDays.objects.filter(ean__in={each.connection_id for each in batch})
    for pk, start, end in rows.values_list("contract", "starts_on", "ends_on"):
        days.setdefault(pk, []).append(Period(start, end))

    faults = [fault for each in invoices.values() for one in each for fault in _check_sums(one)]
    for pk, start in invoices:
        accounts[pk].year(start)
    for pk, account in accounts.items():
        faults += _check_years(pk, account, invoices, days[pk])
    return [*faults, *_check_ratings(batch, accounts)]


def _check_sums(invoice: Invoice) -> Iterator[str]:
    vat = sum((each.amount for each in invoice.vat_lines), ZERO)
    # The VAT of an instalment is what its total leaves, which can be a cent off the rate.
    slack = CENT * max((abs(x.quantity) for x in invoice.lines if x.is_instalment), default=0)
    off = abs(vat - sum(each.amount for each in vat_on(invoice.lines)))
    if net_of(invoice.lines) != invoice.net or vat != invoice.vat or off > 2 * slack:
        yield f"The lines of invoice {invoice} do not add up to its amounts."


def _check_years(
    pk: str,
    account: ContractAccount,
    invoices: Mapping[tuple[str, date], list[Invoice]],
    days: Sequence[Period],
) -> Iterator[str]:
    stored = Year(starts_on=account.starts_on)
    stored.bill(days)
    counted = Year(starts_on=account.starts_on)
    advances = ZERO
    for start, year in sorted(account.years.items()):
        own = invoices.get((pk, start), [])
        lines = [line for each in own for line in each.lines]
        if difference(year.charged, [*year.uninvoiced, *(line for line in lines if line.is_rated)]):
            yield f"The invoices of {pk} in its year from {start} differ from what it counts on."
        counted.bill(year.billed)
        advances += year.instalments_taken_over + net_of(x for x in lines if x.is_instalment)
        advances -= sum(each.total - each.vat for each in year.undeducted)
    if stored.billed != counted.billed:
        yield f"The billed days of {pk} differ from those that its settlement years count on."
    if advances:
        yield f"The instalments of {pk} that are still to be deducted are {advances} off."


def _check_ratings(
    batch: Sequence[Contract], accounts: Mapping[str, ContractAccount]
) -> Iterator[str]:
    """Rates every billed year from the store, and from the sums that a bill run would use."""
    billed = {
        pk: [year for _, year in sorted(each.years.items()) if year.billed and not year.freed]
        for pk, each in accounts.items()
    }
    spans = {
        pk: [s for y in years for s in year_spans(accounts[pk], y.starts_on, {y.billed_until})]
        for pk, years in billed.items()
    }
    # The store first: a reading that lands in between is then one that the booking knows of.
    fresh = measure([(each.connection_id, span) for each in batch for span in spans[each.pk]])
    kept, kept_from = sums_of(batch, accounts, spans), readings_kept_from()
    for contract in batch:
        pk = contract.pk
        stored = {span.period: fresh[contract.connection_id, span] for span in spans[pk]}
        stored |= {days: each for days, each in kept.get(pk, {}).items() if days.start < kept_from}
        for days, summed in stored.items():
            used = kept[pk][days]
            if used.daily is None and not used.gap and used.measured.sums != summed.measured.sums:
                yield f"The readings of {pk} for {days} have changed without billing's knowledge."
        for year in billed[pk]:
            yield from _check_rating(pk, accounts[pk], year, stored)


def _check_rating(
    pk: str, account: ContractAccount, year: Year, stored: Mapping[Period, Summed]
) -> Iterator[str]:
    """Where neither readings nor terms have changed, there is no correction to allow for."""
    usage = {days: each.measured.sums for days, each in stored.items()}
    if year.terms_version != version_of(account.terms):
        return
    if any(usage.get(each.period) != each.sums for each in year.measured):
        return
    rating = rate(account.terms, Period(year.starts_on, year.billed_until), usage)
    for line in difference(rating.lines, year.charged):
        yield f"A fresh rating of {pk} differs by {line.amount} on {line.kind} for {line.period}."
