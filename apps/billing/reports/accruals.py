"""The reports on what was delivered, whether or not it has been invoiced. Docstrings are shown."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal

from django.utils import timezone

from apps.billing import queries as billing
from apps.billing.queries.history import in_batches
from apps.billing.reports.tables import Row
from apps.contracts import queries as contracts
from kestrel.core.money import cents
from kestrel.core.periods import Period


def grid_fees(period: Period) -> Iterator[Row]:
    """The days that connections were under contract, times their fee, without VAT.
    A row without a fee holds the days for which none is known."""
    days: Counter[tuple[str, str, str, Decimal | None]] = Counter()
    running = contracts.running_after(period.start)
    for batch in in_batches(contracts.contracts().filter(running, starts_on__lt=period.end)):
        fees = contracts.grid_fees([contract.connection for contract in batch])
        for contract in batch:
            on, supplied = contract.connection, period.within(contract.starts_on, contract.ends_on)
            for fee, count in _days_per_fee(supplied, fees[on.ean]) if supplied else []:
                days[on.grid_operator, on.commodity, on.capacity, fee] += count
    for key in sorted(days, key=lambda key: (key[:3], key[3] or 0)):
        fee = key[3]
        yield *key, days[key], None if fee is None else cents(fee * days[key])


def _days_per_fee(
    period: Period, fees: Sequence[contracts.DatedValue] | None
) -> Iterator[tuple[Decimal | None, int]]:
    if fees == []:
        return
    for part in period.cut_at(fee.starts_on for fee in fees or []):
        begun = [fee.value for fee in fees or [] if fee.starts_on <= part.start]
        yield begun[-1] if begun else None, part.days


def unbilled(period: Period) -> Iterator[Row]:
    """Per contract at the end of the period, without VAT: what had been delivered and not
    settled, less the instalments invoiced for it. Missing readings count as nothing."""
    for each in billing.unbilled(period.end, today=timezone.localdate()):
        amounts = each.net, each.instalments, each.net - each.instalments
        yield each.contract.pk, each.contract.customer_id, each.days, *amounts, each.problem
