"""A month's bill run of one sharing group, at two sizes, and one member's costs page in each.

One member in three exports. The time includes dividing the month, which the first batch does.
"""

import sys
from datetime import date
from decimal import Decimal

from django.utils import timezone

from apps.billing import operations as billing
from apps.billing import queries
from apps.billing.models import Invoice, TaxRow
from apps.billing.sharing.operations import add_groups
from apps.billing.sharing.schemas import GroupForm
from apps.contracts.queries import contract
from benchmarks import book
from benchmarks.harness import database, median_of, report, scale, seconds_of
from kestrel.core.periods import Period, midnight

SIZES = (100, 1000)
MONTH = Period.month_of(date(2025, 6, 1))


def set_up(count: int) -> list[str]:
    TaxRow.objects.update(netting=False)
    book.keep_only("billing.booking")
    eans = book.sign_up(count, since=MONTH.start)
    book.upload(eans, MONTH)
    # Shares of ten sizes, since members with equal shares are summed together.
    members = [
        {"ean": ean, "share": Decimal((1 + place % 10) * 10**6 // (6 * count)).scaleb(-6)}
        for place, ean in enumerate(eans)
    ]
    group = {"id": "G-1", "name": "Sample", "price": "0.09", "from": MONTH.start}
    add_groups([GroupForm.model_validate(group | {"members": members})], today=MONTH.end)
    book.tidy()
    return eans


def measure(count: int) -> float:
    with database():
        member = contract(set_up(count)[0])
        run = billing.start_bill_run(until=MONTH.end, now=timezone.now(), started_by="a benchmark")
        billed = seconds_of(lambda: sum(billing.work_on(run)))
        lines = [line for each in Invoice.objects.all() for line in each.lines]
        taken, given = (
            sum(x.quantity for x in lines if x.kind == k) for k in ("shared_in", "shared_out")
        )
        if run.progress.issued != count or not taken or taken != given:
            sys.exit(f"{run.progress.issued} invoices took {taken} kWh and gave {given}.")
        bounds = [*map(midnight, MONTH), MONTH.ends_at]
        shown = median_of(
            lambda: seconds_of(lambda: queries.costs([member], bounds, today=MONTH.end))
        )
    report(f"A bill run of {count:,} members", billed, "s")
    report("  one member's costs per day", shown * 1000, "ms")
    return billed / count


def main() -> None:
    small, large = (measure(max(round(size * scale()), 3)) for size in SIZES)
    report("Per member, the large group against the small", large / small, "x", at_most=1.2)


if __name__ == "__main__":
    main()
