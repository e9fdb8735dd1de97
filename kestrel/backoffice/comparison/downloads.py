"""The bills that differ or were not rated, each with Kestrel's amount per kind of line."""

from collections.abc import Iterator
from decimal import Decimal

from apps.billing.models import LINE_TYPES
from kestrel.backoffice.models import Comparison
from kestrel.core.paging import in_pages


def table_of(run: Comparison) -> tuple[list[str], Iterator[list[object]]]:
    kinds = [str(code) for code, each in LINE_TYPES.items() if each.is_rated]
    header = ["row", "contract", "from", "to", "theirs", "ours", "difference", "code", "detail"]
    return [*header, *kinds], _rows(run, kinds)


def _rows(run: Comparison, kinds: list[str]) -> Iterator[list[object]]:
    for bill in in_pages(run.bills.all()):
        amounts = [
            [Decimal(x["amount"]) for x in bill.lines if x["kind"] == kind] for kind in kinds
        ]
        yield [
            *(bill.row, bill.contract, bill.starts_on, bill.ends_on),
            *(bill.theirs, bill.ours, bill.difference, bill.code, bill.detail),
            *(sum(each) if each else None for each in amounts),
        ]
