"""Taking over a book: all of it in one transaction, or nothing and every error by its row."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.db import transaction

from apps.metering.files import operations as meter_files
from kestrel.backoffice.takeover.layouts import CONTROL_TOTALS, LAYOUTS
from kestrel.backoffice.takeover.models import Takeover
from kestrel.backoffice.takeover.outcome import Outcome, RowError, TooManyErrors
from kestrel.backoffice.takeover.steps import Step, Steps
from kestrel.core.refusals import Refusal
from kestrel.core.tables import Row, Table, keyword, read_tables
from kestrel.core.uploads import Upload

ROWS_AT_A_TIME = 1000


class ControlTotalDiffers(Refusal):
    pass


class NothingToTakeOver(Refusal):
    pass


@transaction.atomic
def take_over(uploads: Sequence[Upload], *, dry_run: bool, now: datetime) -> Outcome:
    """A dry run does all the same work and then rolls back, so it finds the same errors."""
    outcome = Outcome()
    with suppress(TooManyErrors):
        _run(uploads, outcome, now)
    outcome.sort_errors()
    if not outcome.errors and not any(outcome.totals.values()):
        raise NothingToTakeOver("There are no rows below the headers.")
    outcome.stored = not (dry_run or outcome.errors)
    if outcome.stored:
        Takeover.objects.create(
            files=", ".join(upload.name or "Upload" for upload in uploads),
            totals={name: str(total) for name, total in outcome.totals.items()},
            made_at=now,
        )
    else:
        transaction.set_rollback(True)
    return outcome


def _run(uploads: Sequence[Upload], outcome: Outcome, now: datetime) -> None:
    tables, with_readings = _recognise(uploads, outcome)
    if outcome.errors:
        return

    def apply(*steps: Step) -> None:
        for step in steps:
            for file, table in tables[step.layout.name]:
                _apply(step, file, table, outcome)

    steps = Steps(outcome, now)
    apply(*steps.before_readings())
    for upload in with_readings:
        _store_readings(upload, outcome, now)
    apply(*steps.after_readings())
    if lacking := outcome.lacking_readings:
        more = f" and {len(lacking) - 20:,} more" if len(lacking) > 20 else ""
        outcome.warnings.append(
            "Readings from the settlement year's start up to the takeover are missing, which holds "
            f"the next settlement of: {', '.join(lacking[:20])}{more}."
        )
    if not outcome.errors:
        apply(Step(CONTROL_TOTALS, lambda row: _compare(row, outcome), lambda _: None))


def _recognise(
    uploads: Sequence[Upload], outcome: Outcome
) -> tuple[dict[str, list[tuple[str, Table]]], list[Upload]]:
    """The book's tables by their layout's name, and the files that hold readings."""
    tables, with_readings = defaultdict(list), []
    for upload in uploads:
        try:
            found = read_tables(upload, [*LAYOUTS, *meter_files.OWN_LAYOUTS], every_sheet=True)
        except Refusal as refusal:
            outcome.refuse(refusal, upload.name)
            continue
        for layout, table in found:
            if layout in LAYOUTS:
                tables[layout.name].append((upload.name, table))
                if unknown := ", ".join(table.unknown_columns[:20]):
                    outcome.warnings.append(f"Of the {layout.name}, {unknown} was not read.")
            elif upload not in with_readings:
                with_readings.append(upload)
    return tables, with_readings


def _apply(step: Step, file: str, table: Table, outcome: Outcome) -> None:
    def refuse(refusal: Refusal, row: int | None) -> None:
        outcome.refuse(refusal, file, table.sheet.name, row)

    read: list[tuple[int, Any]] = []
    try:
        for row in table:
            try:
                row.check_width()
                read.append((row.number, step.read(row)))
            except Refusal as refusal:
                refuse(refusal, row.number)
            if len(read) == ROWS_AT_A_TIME:
                _store(step, read, refuse)
                read = []
    except Refusal as refusal:  # the rest of the file cannot be read
        refuse(refusal, None)
    if read:
        _store(step, read, refuse)


def _store(step: Step, read: list[tuple[int, Any]], refuse: Callable[[Refusal, int], None]) -> None:
    """An operation refuses all of its rows for one, so halve them until that one stands alone."""
    try:
        with transaction.atomic():
            step.store([form for _, form in read])
    except Refusal as refusal:
        if len(read) == 1:
            refuse(refusal, read[0][0])
        else:
            _store(step, read[: len(read) // 2], refuse)
            _store(step, read[len(read) // 2 :], refuse)


def _store_readings(upload: Upload, outcome: Outcome, now: datetime) -> None:
    try:
        stored = meter_files.import_file(upload, now=now).outcome
    except Refusal as refusal:
        outcome.refuse(refusal, upload.name)
        return
    outcome.count(readings=stored.counted)
    outcome.warnings += [notice.detail for notice in stored.warnings[:20]]
    for notice in stored.rejected:
        outcome.add_error(RowError(upload.name, "", None, notice.code, notice.detail))


def _compare(row: Row, outcome: Outcome) -> None:
    name = row.choice("control", {keyword(name): name for name in outcome.totals})
    expected, found = row.decimal("expected", "EUR"), outcome.totals[name]
    if expected != found:
        raise ControlTotalDiffers(f"{name} should be {expected}, and the rows give {found}.")
