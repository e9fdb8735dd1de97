"""A class for each cost beside the energy itself, whatever the pricing."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import TypeVar

from django.core.exceptions import ImproperlyConfigured

from apps.billing.rating import kinds
from apps.billing.rating.kinds import Counts, LineType
from apps.billing.rating.lines import Line
from apps.billing.rating.terms import CannotRate
from apps.billing.rating.usage import MILLI, Exact, Netting, Part, Usage
from apps.contracts.models import CHARGE_AMOUNTS, NAMED
from kestrel.core.money import rounded
from kestrel.core.periods import Period
from kestrel.core.registry import Registry


class AboveLastBand(CannotRate):
    pass


class Charge(ABC):
    # Its own amounts, such as "rates.green". A product's prices may then have them.
    amounts: tuple[str, ...] = ()

    def __init__(self, of: LineType) -> None:
        self.type = of

    @abstractmethod
    def price(self, part: Part) -> Exact | None:
        """Per unit that its kind of line counts, without VAT. None where it does not apply."""


class DailyCharge(Charge):
    """It does not depend on usage, so contracts on the same terms share its line."""

    def line(self, part: Part, price: Exact) -> Line:
        days = part.period.days
        return part.line(self.type, days, price * days, rounded(price, 6))


class UsageCharge(Charge):
    @abstractmethod
    def price(self, part: Part) -> Decimal | None: ...

    def charge(self, used: Usage, netting: Netting) -> None:
        """On all the import, or all the export, netted or not."""
        volume = used.exported if self.type.counts is Counts.EXPORT else used.imported
        if volume and (price := self.price(used.part)):
            used.charge(self.type, volume, volume * price, price)


# By the code of their kind of line.
CHARGES: Registry[Charge] = Registry("charge")

Declared = TypeVar("Declared", bound=type[DailyCharge] | type[UsageCharge])


def charge(of: LineType) -> Callable[[Declared], Declared]:
    """Declares the class that prices this kind of line. Every rating then asks it."""

    def declare(cls: Declared) -> Declared:
        CHARGES.declare(of.code, _checked(cls(of)))
        for amount in cls.amounts - CHARGE_AMOUNTS.keys():
            CHARGE_AMOUNTS.declare(amount, None)
        return cls

    return declare


def _checked(new: Charge) -> Charge:
    name, of = type(new).__name__, new.type
    if not (of.counts is Counts.DAYS if isinstance(new, DailyCharge) else of.is_metered):
        raise ImproperlyConfigured(
            f"{name} cannot price {of.code}, which counts {of.counts.name}."
            " A DailyCharge counts DAYS, and a UsageCharge ALL_IMPORT or EXPORT."
        )
    if not all(each.startswith(NAMED) for each in new.amounts):
        raise ImproperlyConfigured(
            f'{name}.amounts must be a tuple such as ("{NAMED}trees",), and is {new.amounts!r}.'
        )
    return new


def daily_charges() -> list[DailyCharge]:
    return [each for each in CHARGES.values() if isinstance(each, DailyCharge)]


def usage_charges() -> list[UsageCharge]:
    return [each for each in CHARGES.values() if isinstance(each, UsageCharge)]


@charge(kinds.FEED_IN_COST)
class FeedInCost(UsageCharge):
    def price(self, part: Part) -> Decimal | None:
        return part.price.get("feed_in_cost") or None


@charge(kinds.SHARED_IN)
@charge(kinds.SHARED_OUT)
class Sharing(UsageCharge):
    """What a member takes from its group or gives to it, at the group's price."""

    def price(self, part: Part) -> Decimal | None:
        if (member := part.terms.sharing_on(part.period.start)) is None:
            return None
        return member.price if self.type.counts is Counts.TAKEN else 0 - member.price

    def charge(self, used: Usage, netting: Netting) -> None:
        sums = used.sums
        shared = sums.import_shared if self.type.counts is Counts.TAKEN else sums.export_shared
        if shared and (price := self.price(used.part)) is not None:
            used.charge(self.type, shared * MILLI, shared * MILLI * price, price)


@charge(kinds.STANDING_CHARGE)
class StandingCharge(DailyCharge):
    def price(self, part: Part) -> Exact:
        return part.price["per_day"]


@charge(kinds.GRID_FEE)
class GridFee(DailyCharge):
    def price(self, part: Part) -> Exact | None:
        return part.grid_fee


@charge(kinds.TAX_REDUCTION)
class TaxReduction(DailyCharge):
    def price(self, part: Part) -> Exact | None:
        if part.terms.gas or not part.terms.residential:
            return None
        return -Fraction(part.tax.reduction_per_year) / Period.year_of(part.period.start).days


@charge(kinds.ENERGY_TAX)
class EnergyTax(UsageCharge):
    def price(self, part: Part) -> Decimal:
        return part.tax.bands[0].rate

    def charge(self, used: Usage, netting: Netting) -> None:
        """The period's whole volume runs through the bands, and the part takes its share."""
        volume, part = used.taxed, used.part
        if not volume:
            return
        if netting.taxed <= part.limits[0]:
            rate = part.tax.bands[0].rate
            used.charge(self.type, volume, volume * rate, rate, band=1)
            return
        if netting.taxed > part.limits[-1]:
            raise AboveLastBand(
                f"{rounded(netting.taxed, 3)} {part.terms.unit} is above the last energy tax band,"
                f" which ends at {rounded(part.limits[-1], 3)} for these days."
            )
        whole, below = Fraction(netting.taxed), Fraction(0)
        for number, (band, limit) in enumerate(zip(part.tax.bands, part.limits, strict=True), 1):
            within = (min(whole, limit) - below) * Fraction(volume) / whole
            used.charge(self.type, within, within * Fraction(band.rate), band.rate, band=number)
            below = min(whole, limit)
