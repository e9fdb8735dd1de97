"""What was delivered on each product in each month, and what that earned and was worth."""

from collections.abc import Collection, Iterable
from datetime import date
from decimal import Decimal
from enum import StrEnum

from msgspec import Struct, field

from kestrel.core.money import cents, rounded


class Gap(StrEnum):
    """What figures can lack, besides any other cause of a held contract."""

    READINGS = "missing_readings"
    UNDER_REVIEW = "readings_under_review"
    INTERVALS = "coarse_readings"
    MARKET_PRICES = "missing_market_prices"
    ESTIMATED = "estimated"
    EARLIER = "earlier_gaps"
    BEFORE_TAKEOVER = "before_takeover"


WORDS: dict[str, str] = {
    Gap.READINGS: "Readings are missing, and count as nothing",
    Gap.UNDER_REVIEW: "Readings wait for staff to check them",
    Gap.INTERVALS: "There is no interval data, so the use is valued as it was spread",
    Gap.ESTIMATED: "Some of the use is estimated",
    Gap.EARLIER: "Earlier days of the settlement year have gaps, which can change the netting",
    Gap.BEFORE_TAKEOVER: "Days that another system settled are left out",
}


class Lack(Struct):
    """How many contracts lack something, and the first of them."""

    contracts: int
    contract: str
    detail: str

    def in_words(self, code: str) -> str:
        others = f" and {self.contracts - 1:,} more" if self.contracts > 1 else ""
        return f"{WORDS.get(code) or self.detail.rstrip('.')} ({self.contract}{others})."


class Figures(Struct):
    """Volumes are in kWh or corrected m³, and amounts in euros without VAT."""

    imported: Decimal = Decimal(0)
    exported: Decimal = Decimal(0)
    revenue: Decimal = Decimal(0)
    market_value: Decimal = Decimal(0)
    # By code.
    lacks: dict[str, Lack] = {}

    def note(self, contract_id: str, lacks: Iterable[tuple[str, str]]) -> None:
        """Takes each code once, with its detail."""
        for code, detail in lacks:
            first = Lack(0, contract_id, "" if code in WORDS else detail)
            self.lacks.setdefault(str(code), first).contracts += 1

    @property
    def margin(self) -> Decimal | None:
        return None if Gap.MARKET_PRICES in self.lacks else self.revenue - self.market_value

    def problem(self, only: Collection[str] = ()) -> str:
        lacks = sorted(self.lacks.items())
        return " ".join(lack.in_words(code) for code, lack in lacks if code in only or not only)


class ProductFigures(Struct):
    """Exact, so that more contracts can be added."""

    # By the first of the month's days that lies in the period.
    months: dict[date, Figures] = {}
    # Has the lacks of all months, with each contract counted once.
    whole: Figures = field(default_factory=Figures)

    def of(self, month: date | None) -> Figures:
        """Rounded per month, so that the months add up to the whole, which is None."""
        parts = list(self.months.values()) if month is None else [self.months.get(month, Figures())]
        return Figures(
            sum((rounded(each.imported, 3) for each in parts), Decimal("0.000")),
            sum((rounded(each.exported, 3) for each in parts), Decimal("0.000")),
            sum((cents(each.revenue) for each in parts), Decimal("0.00")),
            sum((cents(each.market_value) for each in parts), Decimal("0.00")),
            self._all_lacks() if month is None else parts[0].lacks,
        )

    def _all_lacks(self) -> dict[str, Lack]:
        """A detail speaks of one month, so it is that of the first."""
        found = {}
        for code, lack in self.whole.lacks.items():
            own = [x.lacks[code] for _, x in sorted(self.months.items()) if code in x.lacks]
            more = f". That is the first of {len(own)} such months" if len(own) > 1 else ""
            found[code] = Lack(lack.contracts, own[0].contract, own[0].detail.rstrip(".") + more)
        return found


# By the product's code.
Delivered = dict[str, ProductFigures]
