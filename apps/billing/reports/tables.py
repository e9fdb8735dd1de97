"""What every report is: a table for a period, the same in the admin, in JSON and in CSV."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.http import StreamingHttpResponse

from kestrel.core.periods import Period
from kestrel.core.spreadsheets import csv_download

Cell = str | int | Decimal | None
Row = Sequence[Cell]


@dataclass(frozen=True)
class Table:
    """`columns` are public names, in snake case. The `amounts` among them are added up."""

    name: str
    title: str
    rows: Callable[[Period], Iterable[Row]]
    columns: Sequence[str]
    amounts: Sequence[str]

    @property
    def explanation(self) -> str:
        return " ".join((self.rows.__doc__ or "").split())

    def records(self, period: Period) -> Iterator[dict[str, Cell]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows(period))

    def read(self, period: Period, *, most: int | None = None) -> "Reading":
        """Keeps the first rows, and adds up all of them."""
        kept, count, totals = [], 0, dict.fromkeys(self.amounts, Decimal("0.00"))
        for record in self.records(period):
            count += 1
            if most is None or count <= most:
                kept.append(record)
            for name in totals:
                totals[name] += Decimal(record[name] or 0)
        return Reading(kept, count, totals)

    def csv(self, period: Period) -> StreamingHttpResponse:
        filename = f"{self.name}-{period.start}-{period.end}.csv"
        return csv_download(filename, self.columns, self.rows(period))


@dataclass(frozen=True)
class Reading:
    records: list[dict[str, Cell]]
    count: int
    totals: dict[str, Decimal]
