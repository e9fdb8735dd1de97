"""An invoice before it has a number, and the rules under which it is drawn up."""

from datetime import date
from decimal import Decimal
from enum import StrEnum

from msgspec import Struct

from apps.billing.cycle.account import Instalments, Measured
from apps.billing.rating.lines import Line, Vat, net_of
from kestrel.core.periods import Period


class Kind(StrEnum):
    INSTALMENT = "instalment"
    SETTLEMENT = "settlement"
    FINAL = "final"
    CORRECTION = "correction"
    CREDIT_NOTE = "credit_note"


class OldCharges(StrEnum):
    """What becomes of an extra charge for days over two years ago."""

    WAIT = "wait"
    CHARGE = "charge"
    WAIVE = "waive"


class Rules(Struct, frozen=True, kw_only=True):
    today: date
    threshold: Decimal
    old_charges: OldCharges = OldCharges.WAIT


class Draft(Struct, kw_only=True):
    kind: Kind
    year_starts_on: date
    period: Period
    lines: list[Line]
    vat: list[Vat]
    # The days that it bills, and those beyond the contract's end that it takes back.
    days: list[Period] = []
    takes_back: Period | None = None
    measured: list[Measured] = []
    deducted: list[Instalments] = []
    next_instalment: Decimal | None = None
    # The instalment that had been chosen, where `next_instalment` takes its place.
    overruled: Decimal | None = None
    closes: bool = False

    @property
    def total(self) -> Decimal:
        return sum([each.amount for each in self.vat], net_of(self.lines))
