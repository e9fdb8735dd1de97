"""What an invoice states besides its amounts, as it was on the day of issue.

These are stored with every invoice for good: add fields with a default, and never remove one.
"""

from datetime import date, datetime, time
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from apps.billing.cycle.account import Instalments, Measured
from apps.billing.rating.terms import Dated, Membership
from apps.billing.rating.windows import Window
from kestrel.core.periods import Period


class Party(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    # The lines of an envelope.
    address: list[str]
    vat_id: str = ""
    chamber_of_commerce: str = ""


class Issuer(Party, frozen=True, kw_only=True):
    email: str
    phone: str = ""
    website: str = ""
    chamber_of_commerce: str
    iban: str
    bic: str = ""
    creditor_id: str = ""


class DirectDebit(Struct, frozen=True):
    iban: str
    mandate: str


class Volumes(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Of the invoice's days, in kWh or m³ as metered. Only a dual product has off-peak volumes."""

    imported: Decimal
    exported: Decimal
    imported_off_peak: Decimal | None = None
    exported_off_peak: Decimal | None = None
    imported_estimated: Decimal
    exported_estimated: Decimal
    # Each correction factor of gas that applied.
    factors: tuple[Decimal, ...] = ()
    # Of the above, from a sharing group and to it. Off-peak volumes are of what that leaves.
    taken: Decimal | None = None
    given: Decimal | None = None


class WindowVolume(Struct, frozen=True):
    """In kWh. The rate outside all windows has no `window`."""

    name: str
    window: Window | None
    imported: Decimal
    exported: Decimal


class Working(Struct, frozen=True):
    """A window's share of a line whose windows each have their own price."""

    kind: str
    period: Period
    name: str
    quantity: Decimal
    price: Decimal


class Netted(Struct, frozen=True):
    """The export that was set off against import, in kWh, over the settlement year so far."""

    period: Period
    volume: Decimal
    # Whether the invoice goes on into days without net metering.
    has_ended: bool


class SharedDays(Struct, frozen=True):
    period: Period
    group: str
    share: Decimal


class FuelLabel(Struct, frozen=True):
    """A year's fuel mix, of the product or of the supplier. In percent, and in grams per kWh."""

    year: int
    of_product: bool
    sources: dict[str, Decimal]
    co2: Decimal | None
    radioactive_waste: Decimal | None


class Register(Struct, frozen=True, kw_only=True, omit_defaults=True):
    direction: str
    meter: str
    read_at: datetime
    total: Decimal
    normal: Decimal | None = None
    off_peak: Decimal | None = None


class EstimatedSplit(Struct, frozen=True):
    """A day on which lines are cut, between two register readings with nothing finer."""

    on: date
    read_before: date
    read_after: date


class UsagePoint(Struct, frozen=True, array_like=True, gc=False):
    """A bar of the chart, in Wh or litres."""

    starts_on: date
    imported: int
    exported: int


class Deduction(Struct, frozen=True):
    count: int
    # With VAT; the lines have it without.
    total: Decimal


class Statement(Struct, frozen=True, kw_only=True, omit_defaults=True):
    supplier: Issuer
    customer: Party
    # The customer's own references.
    buyer_reference: str = ""
    purchase_order: str = ""
    # None where the customer pays by transfer.
    direct_debit: DirectDebit | None = None
    ean: str
    address: list[str]
    grid_operator: str = ""
    commodity: str
    product: str
    pricing: str
    invoicing: str
    fixed_until: date | None = None
    # An instalment has no volumes, registers or chart.
    volumes: Volumes | None = None
    netted: Netted | None = None
    opening: tuple[Register, ...] = ()
    closing: tuple[Register, ...] = ()
    chart_by: Literal["day", "month"] = "month"
    chart: tuple[UsagePoint, ...] = ()
    deducted: Deduction | None = None
    next_instalment: Decimal | None = None
    estimated_splits: tuple[EstimatedSplit, ...] = ()
    # Days beyond the contract's end that earlier invoices charged.
    taken_back: Period | None = None
    shared: tuple[SharedDays, ...] = ()
    windows: tuple[WindowVolume, ...] = ()
    workings: tuple[Working, ...] = ()
    fuel_mix: tuple[FuelLabel, ...] = ()


class Basis(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What was rated and deducted, which explaining and crediting the invoice need."""

    measured: tuple[Measured, ...] = ()
    deducted: tuple[Instalments, ...] = ()
    off_peak_from: time | None = None
    gas_factors: tuple[Dated, ...] = ()
    # Of a dynamic product: the spans with a feed-in minimum, with its share and the markup.
    floors: tuple[tuple[Period, Decimal, Decimal], ...] = ()
    closes: bool = False
    sharing: tuple[Membership, ...] = ()
    windows: tuple[Window, ...] = ()
