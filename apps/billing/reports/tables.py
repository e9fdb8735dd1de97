"""What every report is: a table for a period, the same in the admin, in JSON and in a file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.http import StreamingHttpResponse

from kestrel.core.charts import BarChart
from kestrel.core.limits import REPORT_YEARS
from kestrel.core.periods import Period, add_months
from kestrel.core.refusals import Refusal
from kestrel.core.spreadsheets import Format, csv_download, workbook_download

Cell = str | int | Decimal | None
Row = Sequence[Cell]


class PeriodTooLong(Refusal):
    pass


def check_length(period: Period) -> None:
    """For what has a row or a part per month."""
    if period.end > add_months(period.start, 12 * REPORT_YEARS.most):
        raise PeriodTooLong(str(REPORT_YEARS))


@dataclass(frozen=True)
class Annotated:
    """Rows, with what a reader should know about them all, and their charts."""

    rows: Sequence[Row]
    notes: Sequence[str] = ()
    charts: Sequence[BarChart] = ()

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)


@dataclass(frozen=True)
class Reading:
    records: list[dict[str, Cell]]
    count: int
    totals: dict[str, Decimal]
    notes: Sequence[str]
    charts: Sequence[BarChart]


@dataclass(frozen=True)
class Table:
    """`columns` are public names, in snake case. The `amounts` and `counts` are added up."""

    name: str
    title: str
    rows: Callable[[Period], Iterable[Row]]
    columns: Sequence[str]
    amounts: Sequence[str]
    counts: Sequence[str] = ()

    @property
    def explanation(self) -> str:
        return " ".join((self.rows.__doc__ or "").split())

    def read(self, period: Period, *, most: int | None = None) -> Reading:
        """Keeps the first rows, and adds up all of them."""
        rows, kept, count = self.rows(period), [], 0
        totals = dict.fromkeys(self.counts, Decimal()) | dict.fromkeys(
            self.amounts, Decimal("0.00")
        )
        for row in rows:
            record, count = dict(zip(self.columns, row, strict=True)), count + 1
            if most is None or count <= most:
                kept.append(record)
            for name in totals:
                totals[name] += Decimal(record[name] or 0)
        beside = rows if isinstance(rows, Annotated) else Annotated([])
        return Reading(kept, count, totals, beside.notes, beside.charts)

    def download(self, period: Period, format: Format) -> StreamingHttpResponse:
        write = csv_download if format == "csv" else workbook_download
        name = f"{self.name}-{period.start}-{period.end}.{format}"
        return write(name, self.columns, self.rows(period))
