"""Loading many contracts' accounts, and the sums that their years are rated on."""

from collections.abc import Collection, Mapping, Sequence

from apps.billing.booked import BOOKING, Months, booked_versions
from apps.billing.cycle.account import ContractAccount, Measured
from apps.billing.models import SettlementYear
from apps.billing.queries.measuring import Market, Summed, measure
from apps.billing.queries.terms import terms_of
from apps.billing.rating.sums import Span, Sums
from apps.billing.rating.terms import CannotRate
from apps.contracts.models import Contract
from apps.metering.queries import readings_kept_from
from kestrel.core.periods import Period
from kestrel.core.sql import one_of
from kestrel.events.queries import waiting_subjects


class ParkedEvent(CannotRate):
    pass


def accounts_of(contracts: Collection[Contract]) -> dict[str, ContractAccount]:
    terms = terms_of(contracts)
    accounts = {
        each.pk: ContractAccount(
            starts_on=each.starts_on,
            ends_on=each.ends_on,
            terms=terms[each.pk],
            monthly=each.invoicing == Contract.Invoicing.MONTHLY,
            switches=each.invoicing_changes,
            instalment=each.instalment,
            instalment_chosen_on=each.instalment_chosen_on,
            expected=Sums(
                (each.connection.expected_yearly_use or 0) * 1000,
                (each.connection.expected_yearly_export or 0) * 1000,
            ),
        )
        for each in contracts
    }
    years = SettlementYear.objects.filter(contract__in=one_of(accounts))
    for contract_id, year in years.values_list("contract", "state"):
        accounts[contract_id].years[year.starts_on] = year
    return accounts


def sums_of(
    contracts: Collection[Contract],
    accounts: Mapping[str, ContractAccount],
    spans: Mapping[str, Sequence[Span]],
) -> dict[str, dict[Period, Summed]]:
    """By contract. Sums that a year has kept are used again until a later version is booked.

    A connection whose events the booking has not reached yet is read afresh, so the answer never
    depends on how far behind that subscriber is. Sums whose readings were dropped are final.
    """
    eans = {each.pk: each.connection_id for each in contracts if spans.get(each.pk)}
    # In this order: an event that is handled in between is then seen twice, rather than never.
    waiting = waiting_subjects(BOOKING, eans.values())
    booked = booked_versions([ean for pk, ean in eans.items() if accounts[pk].years])
    market = Market({span for pk in eans for span in spans[pk]})

    kept: dict[tuple[str, Span], Summed] = {}
    stale, kept_from = [], readings_kept_from()
    for pk, ean in eans.items():
        known = {each.period: each for y in accounts[pk].years.values() for each in y.measured}
        months = booked.get(int(ean), {})
        for span in spans[pk]:
            measured = known.get(span.period)
            if measured and (
                span.period.start < kept_from
                or (
                    ean not in waiting
                    and measured.method == market.method(span)
                    and _holds(measured, months)
                )
            ):
                kept[ean, span] = Summed(measured)
            else:
                stale.append((ean, span))
    kept |= measure(stale, market)

    found = {pk: {span.period: kept[ean, span] for span in spans[pk]} for pk, ean in eans.items()}
    for pk, ean in eans.items():
        if ean in waiting and waiting[ean].parked:
            gap = ParkedEvent(f"An event of {ean} is parked for {BOOKING}; retry or skip it.")
            found[pk] = {
                days: Summed(each.measured, gap, other_gaps=each.gaps)
                for days, each in found[pk].items()
            }
    return found


def _holds(measured: Measured, booked: Months) -> bool:
    day = measured.period.start
    imports, exports = booked.get(12 * day.year + day.month, (0, 0))
    return imports <= measured.versions[0] and exports <= measured.versions[1]
