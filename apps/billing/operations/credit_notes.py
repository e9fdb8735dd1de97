from collections.abc import Mapping
from datetime import date, datetime

from django.db import transaction
from django.utils import timezone, translation
from django_stubs_ext import StrOrPromise
from msgspec.structs import replace

from apps.billing import queries
from apps.billing.cycle.account import Year
from apps.billing.models import BilledDays, Deduction, Invoice, Kind, SettlementYear
from apps.billing.operations.issuing import NewInvoice, issue, save_years
from apps.billing.rating.lines import difference
from apps.contracts.operations import lock_contract_of_any_status
from kestrel.core.periods import Period
from kestrel.core.refusals import Conflict


class CannotCredit(Conflict):
    pass


class AlreadyCredited(CannotCredit):
    pass


@transaction.atomic
def issue_credit_note(number: str, *, reason: StrOrPromise, now: datetime) -> Invoice:
    """Repeats the invoice with the sign reversed. The next bill run bills its days again."""
    contract = lock_contract_of_any_status(queries.invoice(number).contract_id)
    invoice = queries.invoice(number)
    if invoice.kind == Kind.CREDIT_NOTE:
        raise CannotCredit(f"{number} is a credit note itself.")
    if invoice.is_credited:
        raise AlreadyCredited(f"{number} has been credited by {invoice.credit_note}.")

    years = {row.starts_on: row.state for row in SettlementYear.objects.filter(contract=contract)}
    if invoice.kind == Kind.INSTALMENT:
        _drop_instalment(years[invoice.year_starts_on], invoice)
    else:
        _check_not_taken_back(years, invoice, contract.ends_on)
        _free(years[invoice.year_starts_on], invoice)
        _free_instalments(years, invoice)
    save_years([(contract.pk, year) for year in years.values()])

    with translation.override(contract.customer.language):
        reason = str(reason)
    deducted = invoice.statement.deducted
    note = NewInvoice(
        contract=contract,
        kind=Kind.CREDIT_NOTE,
        year_starts_on=invoice.year_starts_on,
        period=invoice.period,
        lines=[-line for line in invoice.lines],
        vat=[-vat for vat in invoice.vat_lines],
        statement=replace(
            invoice.statement,
            deducted=deducted and Deduction(deducted.count, -deducted.total),
            next_instalment=None,
            # The days may have turned out to be another occupant's.
            chart=(),
            fuel_mix=(),
        ),
        basis=invoice.basis,
        credits=invoice,
        reason=reason,
    )
    [issued] = issue([note], today=timezone.localdate(now))
    return queries.invoice(issued)


def _drop_instalment(year: Year, invoice: Invoice) -> None:
    """It is not invoiced again: the settlement has that much less to deduct."""
    others = [each for each in year.undeducted if each.period != invoice.period]
    if others == year.undeducted:
        raise CannotCredit(f"A settlement has deducted {invoice}. Credit that settlement first.")
    year.undeducted = others


def _check_not_taken_back(
    years: Mapping[date, Year], invoice: Invoice, ends_on: date | None
) -> None:
    """No bill run comes back to a year that lies beyond a closed contract's end."""
    is_closed = any(year.closed_on == ends_on for year in years.values())
    if ends_on and is_closed and ends_on <= invoice.year_starts_on:
        raise CannotCredit(
            f"{invoice} is for days after the contract's end, which have been taken back already."
            " Credit the final invoice first."
        )


def _free(year: Year, invoice: Invoice) -> None:
    days = BilledDays.objects.filter(ean=invoice.statement.ean, invoice=invoice)
    for each in days:
        year.free(Period(each.starts_on, each.ends_on))
    days.delete()
    year.charged = difference(year.charged, [line for line in invoice.lines if line.is_rated])
    year.terms_version = 0
    if invoice.basis.closes:
        year.closed_on = None


def _free_instalments(years: Mapping[date, Year], invoice: Invoice) -> None:
    """Each to its own year: a final invoice also deducts those of the years after the end."""
    for each in reversed(invoice.basis.deducted):
        year = years[max(start for start in years if start <= each.period.start)]
        year.undeducted = [each, *year.undeducted]
