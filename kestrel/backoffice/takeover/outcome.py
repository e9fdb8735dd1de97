"""What a takeover found: its control totals, and what is wrong with which row."""

from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

from kestrel.core.refusals import Refusal

MOST_ERRORS = 200

COUNTS = [
    "customers",
    "mandates",
    "connections",
    "contracts",
    "years_taken_over",
    "readings",
    "open_items",
    "losses",
]
AMOUNTS = ["monthly_instalments", "instalments_invoiced", "open_amount"]


class TooManyErrors(Exception):
    """Ends the takeover early: the rest would only repeat them."""


@dataclass(frozen=True)
class RowError:
    file: str
    sheet: str
    row: int | None
    code: str
    detail: str

    def __str__(self) -> str:
        places = [self.file, self.sheet and f"sheet {self.sheet}", self.row and f"row {self.row}"]
        return f"{', '.join(str(place) for place in places if place) or 'The file'}: {self.detail}"


@dataclass
class Outcome:
    stored: bool = False
    errors: list[RowError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    lacking_readings: list[str] = field(default_factory=list)  # contract ids
    _sums: dict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))

    @property
    def totals(self) -> dict[str, Decimal]:
        """Of the rows that have no error."""
        counts = {name: self._sums[name] for name in COUNTS}
        return counts | {name: round(self._sums[name], 2) for name in AMOUNTS}

    def count(self, **amounts: int | Decimal) -> None:
        for name, amount in amounts.items():
            self._sums[name] += amount

    def refuse(self, refusal: Refusal, file: str, sheet: str = "", row: int | None = None) -> None:
        self.add_error(RowError(file, sheet, row, refusal.code, str(refusal)))

    def add_error(self, error: RowError) -> None:
        self.errors.append(error)
        if len(self.errors) == MOST_ERRORS:
            self.warnings.append(f"The check stopped after {MOST_ERRORS} errors.")
            raise TooManyErrors

    def sort_errors(self) -> None:
        """By row. The tables keep their order, since one's errors may cause the next one's."""
        tables = [(error.file, error.sheet) for error in self.errors]
        self.errors.sort(key=lambda e: (tables.index((e.file, e.sheet)), e.row or 0))

    def __str__(self) -> str:
        if self.errors:
            count = "1 error" if len(self.errors) == 1 else f"{len(self.errors)} errors"
            return f"Nothing was stored: {count}."
        return (
            "Taken over." if self.stored else "No errors. This was a dry run: nothing was stored."
        )
