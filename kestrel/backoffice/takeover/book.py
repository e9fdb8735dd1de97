"""The tables that were handed in, whose customer each row is about, and who is left out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from apps.metering.files import operations as meter_files
from kestrel.backoffice.takeover import layouts
from kestrel.backoffice.takeover.outcome import Outcome
from kestrel.core.refusals import Refusal
from kestrel.core.tables import BadRow, Layout, Loaded, Row, Table, keyword, read_tables
from kestrel.core.uploads import Upload


@dataclass(eq=False)
class Part:
    """A table of the book."""

    upload: Upload
    layout: Layout
    table: Table
    # What is wrong, by the row's number.
    problems: dict[int, str] = field(default_factory=dict)

    @property
    def has_readings(self) -> bool:
        return self.layout not in layouts.LAYOUTS


class Book:
    def __init__(self, uploads: Sequence[Upload], outcome: Outcome) -> None:
        self.outcome = outcome
        self.parts: list[Part] = []
        self.size = 0
        # The ids of the customers with a bad row.
        self.left_out: set[str] = set()
        self._customers_at: dict[str, set[str]] = defaultdict(set)
        self._customers_on: dict[str, set[str]] = defaultdict(set)
        self._loaded = Loaded()
        for upload in uploads:
            try:
                self._add(upload)
            except Refusal as refusal:
                outcome.refuse(refusal, upload.name)

    def tables(self, layout: Layout) -> Iterator[Part]:
        return (part for part in self.parts if part.layout is layout)

    def refuse(self, part: Part, row: Row, refusal: Refusal) -> None:
        if row.number not in part.problems:
            part.problems[row.number] = str(refusal)
            place = (part.upload.name, part.table.sheet.name, row.number)
            self.outcome.refuse(refusal, *place, spoils_all=False)
            if self.outcome.is_partial:
                self.left_out |= self.customers_of(part, row)

    def leaves_out(self, part: Part, row: Row) -> bool:
        """Good readings are kept for any EAN, as they are when they come before a contract."""
        if row.number in part.problems:
            return True
        if part.has_readings or not self.left_out:
            return False
        customers = self.customers_of(part, row)
        return bool(customers) and customers <= self.left_out

    def customers_of(self, part: Part, row: Row) -> set[str]:
        with suppress(BadRow):
            if "customer" in part.table:
                return {row.code("customer")}
            if part.layout is layouts.EXTRAS:
                return self._customers_on.get(row.code("contract"), set())
            if "ean" in part.table and part.layout is not layouts.LOSSES:
                return self._customers_at.get(row.ean("ean"), set())
        return set()

    def _add(self, upload: Upload) -> None:
        known = [*layouts.LAYOUTS, *meter_files.OWN_LAYOUTS]
        for layout, table in read_tables(upload, known, every_sheet=True, loaded=self._loaded):
            part = Part(upload, layout, table)
            if next(iter(table), None) is None:
                continue
            self.parts.append(part)
            if part.has_readings:
                continue
            unknown = [x for x in table.unknown_columns if keyword(x) != layouts.PROBLEM][:20]
            if unknown:
                self.outcome.notes.append(
                    f"Of the {layout.name}, {', '.join(unknown)} was not read."
                )
            for row in table:
                self.size += 1
                if layout is layouts.CONTRACTS and self.outcome.is_partial:
                    with suppress(BadRow):
                        self._customers_on[row.code("contract")].add(row.code("customer"))
                        self._customers_at[row.ean("ean")].add(row.code("customer"))
