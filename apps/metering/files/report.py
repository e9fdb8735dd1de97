"""What an import found in a file, and what came of it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from django.utils import timezone

from apps.contracts.models import Commodity
from apps.metering.schemas import Notice, Registers, Run, UploadResult
from apps.metering.store.spreading import start_of_interval
from kestrel.core.notation import in_units
from kestrel.core.refusals import Refusal

# A file that is wrong throughout would otherwise get an answer larger than itself.
MOST_NOTICES = 1000
# On its way to the store, a reading's index is its row plus this much for each earlier sheet.
SHEET = 10**9


def measure_of(commodity: str, direction: str) -> str:
    return "m3 of gas" if commodity == Commodity.GAS else f"kWh {direction}"


@dataclass
class Report:
    layout: str = ""
    # Names a row, or a telegram, by its number.
    place: Callable[[int], str] = "Row {}".format
    sheets: list[Callable[[int], str]] = field(default_factory=list)  # the `place` of each
    totals: Counter[str] = field(default_factory=Counter)
    span: list[datetime] = field(default_factory=list)
    rejections: int = 0
    _counts: Counter[str] = field(default_factory=Counter)
    _rejected: list[Notice] = field(default_factory=list)
    _warnings: dict[str, Notice] = field(default_factory=dict)

    def reject(self, index: int, refusal: Refusal) -> None:
        self._reject(index, refusal.code, str(refusal))

    def warn(self, index: int, code: str, detail: str) -> None:
        if len(self._warnings) < MOST_NOTICES:
            self._warnings.setdefault(detail, Notice(index=index, code=code, detail=detail))

    def add(self, outcome: UploadResult) -> None:
        self._counts.update(outcome.model_dump(exclude={"rejected", "warnings"}))
        for notice in outcome.rejected:
            sheet, row = divmod(notice.index, SHEET)
            self.place = self.sheets[sheet] if self.sheets else self.place
            self._reject(row, notice.code, notice.detail)
        for notice in outcome.warnings:
            self.warn(notice.index % SHEET, notice.code, notice.detail)

    def note(self, reading: Run | Registers) -> None:
        """Keeps the period and the totals, for people to check against what they expect."""
        if isinstance(reading, Registers):
            instants = [reading.read_at]
        else:
            instants = [reading.starts_at, start_of_interval(reading, len(reading.values))]
            self.totals[measure_of(reading.commodity, reading.direction)] += int(
                reading.values.sum()
            )
        self.span = [min(self.span + instants), max(self.span + instants)]

    def count_ignored_as_duplicates(self) -> None:
        self._counts["duplicates"] += self._counts.pop("ignored", 0)

    @property
    def is_empty(self) -> bool:
        return not (self.span or self.rejections or self._warnings)

    @property
    def outcome(self) -> UploadResult:
        warnings = list(self._warnings.values())
        if unlisted := self.rejections - len(self._rejected):
            detail = f"{unlisted:,} more were rejected than are listed."
            warnings.append(Notice(index=0, code="more_rejected", detail=detail))
        rejected = sorted(self._rejected, key=lambda notice: notice.index)
        return UploadResult(**self._counts, rejected=rejected, warnings=warnings)

    @property
    def contents(self) -> str:
        parts = [f"{in_units(units):,} {what}" for what, units in self.totals.items()]
        if self.span:
            first, last = (f"{timezone.localtime(at):%Y-%m-%d %H:%M}" for at in self.span)
            parts.insert(0, f"{first} to {last}")
        return "; ".join(parts)

    @property
    def counts(self) -> str:
        counts = self._counts
        return (
            f"{counts['accepted']:,} accepted, {counts['duplicates']:,} duplicates, "
            f"{counts['corrected']:,} corrected, {counts['ignored']:,} ignored, "
            f"{self.rejections:,} rejected"
        )

    @property
    def summary(self) -> dict[str, object]:
        """As a `MeterFile` keeps it."""
        outcome = self.outcome
        return {
            "layout": self.layout,
            "contents": self.contents,
            "counts": self.counts,
            "rejected": [notice.detail for notice in outcome.rejected],
            "warnings": [notice.detail for notice in outcome.warnings],
        }

    def _reject(self, index: int, code: str, detail: str) -> None:
        self.rejections += 1
        if len(self._rejected) < MOST_NOTICES:
            detail = f"{self.place(index)}: {detail}"
            self._rejected.append(Notice(index=index, code=code, detail=detail))
