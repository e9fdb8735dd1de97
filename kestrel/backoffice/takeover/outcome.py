"""What a takeover found: its control totals, and what is wrong with which row."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from kestrel.core import notation
from kestrel.core.refusals import Refusal

MOST_ERRORS = 200
MOST_ERRORS_IN_PART = 10_000

COUNTS = [
    "customers",
    "mandates",
    "connections",
    "contracts",
    "years_taken_over",
    "readings",
    "extras",
    "open_items",
    "losses",
    "shares",
    "fuel_mixes",
]
AMOUNTS = ["monthly_instalments", "instalments_invoiced", "open_amount"]


def in_words(totals: Mapping[str, Decimal]) -> dict[str, str]:
    """As a page shows them."""
    return {
        name.replace("_", " ").capitalize(): (
            notation.euros if name in AMOUNTS else notation.number
        )(total)
        for name, total in totals.items()
    }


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
    is_partial: bool = False
    stored: bool = False
    # Whether an error keeps the whole book out.
    is_refused: bool = False
    id: int | None = None
    errors: list[RowError] = field(default_factory=list)
    left_out: bytes | None = None
    # About the files; and what one pass through them has found, which the next finds again.
    notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    lacking_readings: list[str] = field(default_factory=list)  # contract ids
    skipped: int = 0
    _sums: dict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))

    @property
    def totals(self) -> dict[str, Decimal]:
        """Of the rows that have no error."""
        counts = {name: self._sums[name] for name in COUNTS}
        return counts | {name: round(self._sums[name], 2) for name in AMOUNTS}

    def count(self, **amounts: int | Decimal) -> None:
        for name, amount in amounts.items():
            self._sums[name] += amount

    @property
    def warnings(self) -> list[str]:
        warnings = [*self.notes, *self.remarks]
        if lacking := self.lacking_readings:
            more = f" and {len(lacking) - 20:,} more" if len(lacking) > 20 else ""
            warnings.append(
                "Readings from the settlement year's start up to the takeover are missing, which "
                f"holds the next settlement of: {', '.join(lacking[:20])}{more}."
            )
        return warnings

    def start_over(self) -> None:
        self.remarks, self.lacking_readings, self.skipped = [], [], 0
        self._sums.clear()

    def refuse(
        self,
        refusal: Refusal,
        file: str,
        sheet: str = "",
        row: int | None = None,
        *,
        spoils_all: bool = True,
    ) -> None:
        error = RowError(file, sheet, row, refusal.code, str(refusal))
        self.add_error(error, spoils_all=spoils_all)

    def add_error(self, error: RowError, *, spoils_all: bool = True) -> None:
        self.errors.append(error)
        self.is_refused |= spoils_all or not self.is_partial
        if len(self.errors) == (MOST_ERRORS_IN_PART if self.is_partial else MOST_ERRORS):
            self.is_refused = True
            self.notes.append(f"The check stopped after {len(self.errors):,} errors.")
            raise TooManyErrors

    def sort_errors(self) -> None:
        tables = list(dict.fromkeys((error.file, error.sheet) for error in self.errors))
        self.errors.sort(key=lambda e: (tables.index((e.file, e.sheet)), e.row or 0))

    def __str__(self) -> str:
        errors = "1 error" if len(self.errors) == 1 else f"{len(self.errors):,} errors"
        if self.is_refused:
            return f"Nothing was stored: {errors}."
        if self.stored:
            said = "Taken over" + (
                f", but for the customers with {errors}." if self.errors else "."
            )
        else:
            said = (
                f"{errors if self.errors else 'No errors'}. This was a dry run: nothing was stored."
            )
        return said + (f" {self.skipped:,} rows were there already." if self.skipped else "")
