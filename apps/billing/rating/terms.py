"""Everything but usage that decides a bill. Hashable, so contracts that agree share the work."""

from collections.abc import Sequence
from datetime import date, time
from decimal import Decimal
from functools import lru_cache
from hashlib import blake2b
from typing import Protocol, TypeVar

from msgspec import Struct, json
from msgspec.structs import replace

from apps.billing.rating.windows import Window
from kestrel.core.refusals import Conflict

UNLIMITED = 10**15


class CannotRate(Conflict):
    """Something is missing. A preview is refused, and a bill run holds the contract."""


class Price(Struct, frozen=True, cache_hash=True):
    """A product's amounts by the names of their fields. Pricings and charges take their own."""

    starts_on: date
    amounts: tuple[tuple[str, Decimal], ...]

    def __getitem__(self, name: str) -> Decimal:
        return dict(self.amounts)[name]

    def get(self, name: str) -> Decimal | None:
        return dict(self.amounts).get(name)


class Band(Struct, frozen=True):
    up_to: int
    rate: Decimal


class Tax(Struct, frozen=True, kw_only=True, cache_hash=True):
    """A tax row, as it applies to one commodity."""

    starts_on: date
    vat: Decimal
    bands: tuple[Band, ...]
    netting: bool = False
    reduction_per_year: Decimal = Decimal(0)
    feed_in_minimum: Decimal | None = None
    provisional: bool = False


class Dated(Struct, frozen=True):
    starts_on: date
    value: Decimal


class Membership(Struct, frozen=True, omit_defaults=True):
    """Of a sharing group. A row without a group ends the one before it."""

    starts_on: date
    group: str = ""
    name: str = ""
    share: Decimal = Decimal(0)
    price: Decimal = Decimal(0)
    # For forecasts: how much of its import it takes in a typical year, and of its export it gives.
    takes: Decimal = Decimal(0)
    gives: Decimal = Decimal(0)


class Extra(Struct, frozen=True, kw_only=True, cache_hash=True):
    """An extra or a discount. Without a VAT rate it has that of the tax row."""

    kind: str
    text: str
    value: Decimal
    role: str
    starts_on: date
    ends_on: date | None = None
    vat_rate: Decimal | None = None
    # It falls on `starts_on`, and on no other day.
    is_once: bool = False
    # It is the contract's own, and no part of its product.
    is_own: bool = False

    @property
    def days(self) -> tuple[date, ...]:
        """Those that cut parts."""
        return (self.starts_on, self.ends_on) if self.ends_on else (self.starts_on,)

    def holds_on(self, day: date) -> bool:
        if self.is_once:
            return day == self.starts_on
        return self.starts_on <= day < (self.ends_on or date.max)


class Terms(Struct, frozen=True, kw_only=True, cache_hash=True):
    """Each series is in date order, and a row holds until the next one starts."""

    pricing: str
    prices: tuple[Price, ...]
    taxes: tuple[Tax, ...]
    # Per day. None when they are unknown, and empty when the connection has none on purpose.
    grid_fees: tuple[Dated, ...] | None
    gas: bool = False
    gas_factors: tuple[Dated, ...] = ()
    off_peak_from: time = time(23)
    residential: bool = True
    household: bool = True
    windows: tuple[Window, ...] = ()
    extras: tuple[Extra, ...] = ()
    sharing: tuple[Membership, ...] = ()

    @property
    def unit(self) -> str:
        return "m³" if self.gas else "kWh"

    def factor_on(self, day: date) -> Decimal:
        factor = in_force(self.gas_factors, day)
        return factor.value if factor else Decimal(1)

    def sharing_on(self, day: date) -> Membership | None:
        """Nothing is shared on a day with netting."""
        if not (self.sharing and (row := in_force(self.sharing, day)) and row.group):
            return None
        tax = in_force(self.taxes, day)
        return None if tax and tax.netting else row

    @property
    def sharing_edges(self) -> tuple[date, ...]:
        """The days on which `sharing_on` can change, in order."""
        days = {row.starts_on for row in self.sharing} | {row.starts_on for row in self.taxes}
        return tuple(sorted(days)) if self.sharing else ()

    def with_netting(self, netting: bool) -> "Terms":
        """Under the nearest tax rows that have it, or lack it, with all else that those say."""
        rows = [tax for tax in self.taxes if tax.netting == netting]
        forced = [replace(tax, netting=netting) for tax in self.taxes]
        return replace(self, taxes=_backdated(rows or forced))

    def as_on(self, day: date) -> "Terms":
        """As if the price, fee and taxes of this day had always applied.

        So had its extras. One that is due once keeps its date, unless that has passed.
        """
        extras = [
            each if each.is_once else replace(each, starts_on=date.min, ends_on=None)
            for each in self.extras
            if (each.starts_on >= day if each.is_once else each.holds_on(day))
        ]
        return replace(
            self,
            prices=_always(self.prices, day),
            extras=tuple(extras),
            taxes=_always(self.taxes, day),
            sharing=_always(self.sharing, day),
            grid_fees=self.grid_fees and _always(self.grid_fees, day),
        )

    def for_estimates(self) -> "Terms":
        """With what is missing filled in, for figures that are shown and never invoiced."""
        unpaid = {"feed_in": Decimal(0)}
        prices = [Price(x.starts_on, (*(unpaid | dict(x.amounts)).items(),)) for x in self.prices]
        taxes = [
            replace(tax, bands=(*tax.bands[:-1], Band(UNLIMITED, tax.bands[-1].rate)))
            for tax in self.taxes
        ]
        return replace(
            self,
            prices=_backdated(prices),
            taxes=_backdated(taxes),
            grid_fees=_backdated(self.grid_fees or ()),
        )


@lru_cache(maxsize=1024)
def version_of(terms: Terms) -> int:
    """Differs whenever a price, a fee, a tax or anything else in the terms does."""
    return checksum(json.encode(terms))


def checksum(content: bytes) -> int:
    return int.from_bytes(blake2b(content, digest_size=6).digest())


class Starts(Protocol):
    @property
    def starts_on(self) -> date: ...


Row = TypeVar("Row", bound=Starts)
Series = TypeVar("Series", Price, Tax, Dated, Membership)


def in_force(rows: Sequence[Row], day: date) -> Row | None:
    return next((row for row in reversed(rows) if row.starts_on <= day), None)


def _always(rows: Sequence[Series], day: date) -> tuple[Series, ...]:
    return _backdated([row for row in rows if row.starts_on <= day][-1:] or rows[:1])


def _backdated(rows: Sequence[Series]) -> tuple[Series, ...]:
    return tuple(row if at else replace(row, starts_on=date.min) for at, row in enumerate(rows))
