"""One pass through a book, in the order that its tables need."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any

from django.db import transaction

from apps.metering.files import operations as meter_files
from kestrel.backoffice.progress import Progress
from kestrel.backoffice.takeover.book import Book, Part
from kestrel.backoffice.takeover.layouts import CONTROL_TOTALS
from kestrel.backoffice.takeover.outcome import Outcome, RowError
from kestrel.backoffice.takeover.steps import Step, Steps
from kestrel.core.limits import BOOK_QUARTER_HOURS
from kestrel.core.refusals import Refusal
from kestrel.core.tables import BadRow, Row, keyword
from kestrel.core.uploads import Upload

ROWS_BETWEEN_REPORTS = 250


class ControlTotalDiffers(Refusal):
    pass


class RejectedReading(Refusal):
    pass


@dataclass
class Pass:
    book: Book
    outcome: Outcome
    now: datetime
    progress: Progress
    done: int = 0

    def read(self) -> None:
        """Finds what is wrong with a row in itself, and the rows that repeat a key."""
        steps = Steps(self.outcome, self.now)
        for step in [*steps.before_readings(), *steps.after_readings()]:
            seen: dict[object, int] = {}
            for part in self.book.tables(step.layout):
                for row, form in self._forms(step, part, "Reading"):
                    if (key := step.known.key(form)) in seen:
                        self.book.refuse(part, row, BadRow(f"it repeats row {seen[key]}."))
                    seen.setdefault(key, row.number)

    def store(self, rows_at_a_time: int, *, is_rehearsal: bool) -> None:
        """A rehearsal goes without the readings, and so without the control totals."""
        steps = Steps(self.outcome, self.now, has_readings=not is_rehearsal)
        parts = [] if is_rehearsal else self.book.parts
        for step in steps.before_readings():
            self._apply(step, rows_at_a_time)
        for upload in dict.fromkeys(part.upload for part in parts if part.has_readings):
            self._store_readings(upload)
        for step in steps.after_readings():
            self._apply(step, rows_at_a_time)
        for part in parts:
            if part.layout is CONTROL_TOTALS and not self.outcome.is_refused:
                self._check_totals(part)

    def _forms(self, step: Step, part: Part, doing: str) -> Iterator[tuple[Row, Any]]:
        for row in part.table:
            if self.done % ROWS_BETWEEN_REPORTS == 0:
                self.progress(f"{doing} {step.layout.name}", self.done, self.book.size)
            self.done += 1
            try:
                row.check_width()
                yield row, step.read(row)
            except Refusal as refusal:
                self.book.refuse(part, row, refusal)

    def _apply(self, step: Step, rows_at_a_time: int) -> None:
        for part in self.book.tables(step.layout):
            forms = self._forms(step, part, "Storing")
            wanted = (each for each in forms if not self.book.leaves_out(part, each[0]))
            while read := list(islice(wanted, rows_at_a_time)):
                self._store(step, part, read)

    def _store(self, step: Step, part: Part, read: list[tuple[Row, Any]]) -> None:
        """An operation refuses all its rows for one, so halve them until that one stands alone."""
        forms = [form for _, form in read]
        try:
            with transaction.atomic():
                new = step.known.new_among(forms) if self.outcome.is_partial else forms
                if new:
                    step.store(new)
            self.outcome.skipped += len(forms) - len(new)
        except Refusal as refusal:
            if len(read) == 1:
                self.book.refuse(part, read[0][0], refusal)
            else:
                self._store(step, part, read[: len(read) // 2])
                self._store(step, part, read[len(read) // 2 :])

    def _store_readings(self, upload: Upload) -> None:
        try:
            report = meter_files.import_file(
                upload, now=self.now, progress=self.progress, limit=BOOK_QUARTER_HOURS
            )
        except Refusal as refusal:
            self.outcome.refuse(refusal, upload.name)
            return
        stored = report.outcome
        self.outcome.count(readings=stored.counted)
        # The EANs of customers who are left out are unregistered, and their errors say so.
        expected = "unregistered_ean" if self.book.left_out else ""
        self.outcome.remarks += [x.detail for x in stored.warnings if x.code != expected][:20]
        if not self.outcome.is_partial or report.rejections > len(stored.rejected):
            for notice in stored.rejected:
                self.outcome.add_error(RowError(upload.name, "", None, notice.code, notice.detail))
        elif by_place := dict(notice.detail.split(": ", 1) for notice in stored.rejected):
            parts = [x for x in self.book.parts if x.has_readings and x.upload is upload]
            for part, row in ((x, row) for x in parts for row in x.table):
                if detail := by_place.get(part.table.place(row.number)):
                    self.book.refuse(part, row, RejectedReading(detail))

    def _check_totals(self, part: Part) -> None:
        """Where rows were left out or skipped, the totals cannot agree, and that is only said."""
        outcome = self.outcome
        is_whole = not (outcome.errors or outcome.skipped)
        for row in part.table:
            try:
                name = row.choice("control", {keyword(name): name for name in outcome.totals})
                expected, found = row.decimal("expected", "EUR"), outcome.totals[name]
                if expected != found:
                    detail = f"{name} should be {expected}, and the rows give {found}."
                    if is_whole:
                        raise ControlTotalDiffers(detail)
                    outcome.remarks.append(f"{detail} Some rows were left out or skipped.")
            except Refusal as refusal:
                outcome.refuse(refusal, part.upload.name, part.table.sheet.name, row.number)
