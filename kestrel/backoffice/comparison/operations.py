from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import islice

from django.conf import settings
from django.db import transaction

from apps.billing import queries as billing
from apps.billing.models import Group, LineKind, Rating
from apps.billing.schemas import LineOut
from apps.contracts import queries as contracts
from kestrel.backoffice.models import ComparedBill, Comparison
from kestrel.backoffice.progress import Progress, announce
from kestrel.core.money import cents
from kestrel.core.periods import DAY, Period
from kestrel.core.refusals import Refusal
from kestrel.core.tables import BadRow, Layout, Row, headed, read_tables
from kestrel.core.uploads import Upload

# Without VAT, each kind of line and each group; and the VAT itself.
PARTS = [*LineKind, *(f"{group}_total" for group in Group.values), "vat"]
BILLS = Layout(
    name="bills",
    needs=headed("contract|contract id", "from", "total"),
    needs_one_of=headed("to", "last_day"),
    may_have=headed(*PARTS),
    identifiers=["contract"],
)
LARGEST_AMOUNT = 10**10
LAST_DAY = 'The column "to" is the first day that is not billed. For last days, name it "last_day".'


class NothingToCompare(Refusal):
    pass


@dataclass(frozen=True)
class TheirBill:
    row: int
    contract_id: str
    period: Period
    total: Decimal
    parts: dict[str, Decimal]


@transaction.atomic
def compare(
    upload: Upload, *, now: datetime, tolerance: Decimal = Decimal(0), progress: Progress = announce
) -> Comparison:
    """Each bill's days are rated as a preview is. A bad row is listed, and the others go on."""
    tables = [table for _, table in read_tables(upload, [BILLS])]
    if not (size := sum(1 for table in tables for _ in table)):
        raise NothingToCompare("There are no bills below the header.")
    run = Comparison.objects.create(file=upload.name or "an upload", made_at=now)
    rows = (row for table in tables for row in table)
    while batch := list(islice(rows, settings.KESTREL_BILL_BATCH)):
        progress("Comparing", run.equal + run.different + run.unrated, size)
        kept = []
        for bill in sorted(_compared(batch, tolerance), key=lambda bill: bill.row):
            if bill.ours is not None and bill.theirs is not None:
                run.theirs, run.ours = run.theirs + bill.theirs, run.ours + bill.ours
            run.unrated += bool(bill.code)
            run.different += bool(bill.lines)
            run.equal += not (bill.code or bill.lines)
            if bill.code or bill.lines:
                bill.comparison = run
                kept.append(bill)
        ComparedBill.objects.bulk_create(kept)
    run.save()
    return run


def _compared(rows: Sequence[Row], tolerance: Decimal) -> Iterator[ComparedBill]:
    theirs = []
    for row in rows:
        try:
            theirs.append(_read(row))
        except Refusal as refusal:
            named = str(row.cells[row.table.positions["contract"]]) if row.has("contract") else ""
            named = "".join(filter(str.isprintable, named))[:64]
            yield ComparedBill(
                row=row.number, contract=named, code=refusal.code, detail=str(refusal)
            )
    known = contracts.contracts().in_bulk({bill.contract_id for bill in theirs})
    asked = [(known[x.contract_id], x.period) for x in theirs if x.contract_id in known]
    ratings = iter(billing.previews(asked))
    for bill in theirs:
        found = ComparedBill(
            row=bill.row,
            contract=bill.contract_id,
            starts_on=bill.period.start,
            ends_on=bill.period.end,
            theirs=bill.total,
        )
        unknown = contracts.NoSuchContract(f"There is no contract {bill.contract_id}.")
        rating = next(ratings) if bill.contract_id in known else unknown
        if isinstance(rating, Refusal):
            found.code, found.detail = rating.code, str(rating)
        else:
            found.ours = rating.total
            if abs(found.ours - bill.total) > tolerance:
                _explain(found, bill, rating)
        yield found


def _read(row: Row) -> TheirBill:
    row.check_width()
    end = (
        row.day("to") if row.has("to") or "last_day" not in row.table else row.day("last_day") + DAY
    )
    parts = {name: _amount(row, name) for name in PARTS if row.has(name)}
    period = Period(row.day("from"), end)
    return TheirBill(row.number, row.code("contract"), period, _amount(row, "total"), parts)


def _amount(row: Row, column: str) -> Decimal:
    amount = row.decimal(column, "EUR")
    if abs(amount) >= LARGEST_AMOUNT:
        raise BadRow(f"{row.table.heading(column)}: {amount} is too large for a bill.")
    return cents(amount)


def _explain(found: ComparedBill, bill: TheirBill, rating: Rating) -> None:
    """By the lines that the other system gave, or else by what the difference looks like."""
    ours: dict[str, Decimal] = defaultdict(lambda: cents(0), vat=rating.vat)
    gross: dict[str, Decimal] = defaultdict(Decimal)
    for line in rating.lines:
        ours[line.kind] += line.amount
        ours[f"{line.group}_total"] += line.amount
        gross[str(line.type.label)] += line.amount * (1 + line.vat_rate)
    found.lines = [
        LineOut.model_validate(line).model_dump(mode="json", by_alias=True) for line in rating.lines
    ]
    found.differences = [
        {"kind": str(name), "theirs": str(amount), "ours": str(ours[name])}
        for name, amount in bill.parts.items()
        if amount != ours[name]
    ]
    hints = [f"{x['kind']}: theirs {x['theirs']}, ours {x['ours']}." for x in found.differences]
    gap = abs(rating.total - bill.total)
    if not hints and gap > Decimal("0.05"):
        alike = (name for name, x in gross.items() if abs(abs(x) - gap) <= Decimal("0.01"))
        hints += [f"The difference is as large as the line {name}, with VAT." for name in alike]
        hints += ["Theirs is Kestrel's total without VAT."] if bill.total == rating.net else []
    start, end = bill.period.start, bill.period.end
    if end.day != start.day and (end + DAY).day in (1, start.day):
        hints += [LAST_DAY]
    found.detail = " ".join([*hints, *rating.warnings])
