"""Every kind of line: how it is taxed, booked, named and explained."""

import re
from copy import copy
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import Self

from django.core.exceptions import ImproperlyConfigured
from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from apps.billing.ledger.models import Role
from kestrel.core.registry import Registry


class Group(TextChoices):
    SUPPLY = "supply", _("Supply")
    GRID = "grid", _("Grid")
    TAXES = "taxes", _("Taxes")


class Counts(Enum):
    """What a line's quantity counts, and so what is listed to explain it."""

    IMPORT = auto()
    NORMAL_IMPORT = auto()
    OFF_PEAK_IMPORT = auto()
    WINDOW_IMPORT = auto()
    # Netted, shared or neither.
    ALL_IMPORT = auto()
    EXPORT = auto()
    # From a sharing group, and to it.
    TAKEN = auto()
    GIVEN = auto()
    DAYS = auto()
    TIMES = auto()
    EUROS = auto()
    # These two are no part of the rating.
    INSTALMENTS = auto()
    TERM_LEFT = auto()


IMPORTS = (Counts.IMPORT, Counts.NORMAL_IMPORT, Counts.OFF_PEAK_IMPORT, Counts.WINDOW_IMPORT)


class VatRule(Enum):
    STANDARD = auto()
    NOT_FOR_HOUSEHOLDS = auto()


class LineKind(StrEnum):
    """The code that a line stores. Any other code is taken once it has a `LineType`."""

    SUPPLY = "supply"
    SUPPLY_NORMAL = "supply_normal"
    SUPPLY_OFF_PEAK = "supply_off_peak"
    SUPPLY_WINDOW = "supply_window"
    SUPPLY_MARKET = "supply_market"
    MARKUP = "markup"
    SHARED_IN = "shared_in"
    SHARED_OUT = "shared_out"
    FEED_IN_NETTED = "feed_in_netted"
    FEED_IN = "feed_in"
    FEED_IN_COST = "feed_in_cost"
    STANDING_CHARGE = "standing_charge"
    EXTRA = "extra"
    GRID_FEE = "grid_fee"
    ENERGY_TAX = "energy_tax"
    TAX_REDUCTION = "tax_reduction"
    EXIT_FEE = "exit_fee"
    INSTALMENT_SUPPLY = "instalment_supply"
    INSTALMENT_GRID = "instalment_grid"
    INSTALMENT_TAXES = "instalment_taxes"

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        if not isinstance(value, str) or value not in LINE_TYPES:
            return None
        kind = str.__new__(cls, value)
        kind._name_, kind._value_ = value.upper(), value
        return kind


@dataclass(kw_only=True, slots=True, eq=False)
class LineType:
    """Making one declares it. An invoice lists its lines in the order of declaration."""

    code: str
    group: Group
    role: Role
    vat: VatRule
    counts: Counts
    label: StrOrPromise
    # For someone who is no accountant.
    explanation: StrOrPromise
    # What an invoice with such a line says once, beside its volumes.
    note: StrOrPromise = ""
    kind: LineKind = field(init=False)
    place: int = field(init=False)
    variant: str = field(init=False, default="")
    variants: dict[str, "LineType"] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.code):
            raise ImproperlyConfigured(
                f"The kind of line {self.code!r} needs a code in snake case, such as tree_fund."
            )
        self.group, self.role = Group(self.group), Role(self.role)
        self.vat, self.counts = VatRule(self.vat), Counts(self.counts)
        LINE_TYPES.declare(self.code, self)
        self.kind, self.place = LineKind(self.code), len(LINE_TYPES)

    def vary(
        self, variant: str, *, counts: Counts, explanation: StrOrPromise, note: StrOrPromise = ""
    ) -> "LineType":
        """Declares lines of the same kind that count something else, or need other words."""
        varied = self.variants[variant] = copy(self)
        varied.variant, varied.counts = variant, counts
        varied.explanation, varied.note = explanation, note
        return varied

    @property
    def is_rated(self) -> bool:
        return self.counts not in (Counts.INSTALMENTS, Counts.TERM_LEFT)

    @property
    def counts_shared_too(self) -> bool:
        """A product prices what sharing leaves, and tax is due on all."""
        return self.group == Group.TAXES or self.counts is Counts.ALL_IMPORT

    @property
    def is_supply(self) -> bool:
        """The energy itself, with any markup on it."""
        return self.group == Group.SUPPLY and self.counts in IMPORTS

    @property
    def is_metered(self) -> bool:
        return self.is_rated and self.counts not in (Counts.DAYS, Counts.TIMES, Counts.EUROS)


LINE_TYPES: Registry[LineType] = Registry("kind of line")

SUPPLY = LineType(
    code=LineKind.SUPPLY,
    group=Group.SUPPLY,
    role=Role.SUPPLY,
    vat=VatRule.STANDARD,
    counts=Counts.IMPORT,
    label=_("Supply"),
    explanation=_("What you used."),
)
SUPPLY_NORMAL = LineType(
    code=LineKind.SUPPLY_NORMAL,
    group=Group.SUPPLY,
    role=Role.SUPPLY,
    vat=VatRule.STANDARD,
    counts=Counts.NORMAL_IMPORT,
    label=_("Supply, normal"),
    explanation=_("What you used on working days, in the daytime."),
)
SUPPLY_OFF_PEAK = LineType(
    code=LineKind.SUPPLY_OFF_PEAK,
    group=Group.SUPPLY,
    role=Role.SUPPLY,
    vat=VatRule.STANDARD,
    counts=Counts.OFF_PEAK_IMPORT,
    label=_("Supply, off-peak"),
    explanation=_("What you used at night, at weekends and on holidays."),
)
SUPPLY_WINDOW = LineType(
    code=LineKind.SUPPLY_WINDOW,
    group=Group.SUPPLY,
    role=Role.SUPPLY,
    vat=VatRule.STANDARD,
    counts=Counts.WINDOW_IMPORT,
    label=_("Supply"),
    explanation=_("What you used at the times of this rate."),
)
SUPPLY_MARKET = LineType(
    code=LineKind.SUPPLY_MARKET,
    group=Group.SUPPLY,
    role=Role.SUPPLY,
    vat=VatRule.STANDARD,
    counts=Counts.IMPORT,
    label=_("Supply at the market price"),
    explanation=_("Each quarter of an hour at the market price of that moment."),
)
SUPPLY_GAS_MARKET = SUPPLY_MARKET.vary(
    "gas",
    counts=Counts.IMPORT,
    explanation=_("Each gas day, from 06:00 to 06:00, at the market price of that day."),
    note=_(
        "Gas has one market price for each gas day, from 06:00 to 06:00. This invoice's"
        " page in the portal lists your use with each of those prices."
    ),
)
MARKUP = LineType(
    code=LineKind.MARKUP,
    group=Group.SUPPLY,
    role=Role.SUPPLY,
    vat=VatRule.STANDARD,
    counts=Counts.IMPORT,
    label=_("Markup"),
    explanation=_("Our cost of buying, per unit that you used."),
)
SHARED_IN = LineType(
    code=LineKind.SHARED_IN,
    group=Group.SUPPLY,
    role=Role.SUPPLY,
    vat=VatRule.STANDARD,
    counts=Counts.TAKEN,
    label=_("Taken from your group"),
    explanation=_("Your share of what the group fed in, as far as you used it at that moment."),
)
SHARED_OUT = LineType(
    code=LineKind.SHARED_OUT,
    group=Group.SUPPLY,
    role=Role.FEED_IN,
    vat=VatRule.NOT_FOR_HOUSEHOLDS,
    counts=Counts.GIVEN,
    label=_("Given to your group"),
    explanation=_("What the group used of your feed-in."),
)
FEED_IN_NETTED = LineType(
    code=LineKind.FEED_IN_NETTED,
    group=Group.SUPPLY,
    role=Role.FEED_IN,
    vat=VatRule.STANDARD,
    counts=Counts.EXPORT,
    label=_("Feed-in, netted"),
    explanation=_("The market value of the feed-in that is netted against your use."),
)
FEED_IN = LineType(
    code=LineKind.FEED_IN,
    group=Group.SUPPLY,
    role=Role.FEED_IN,
    vat=VatRule.NOT_FOR_HOUSEHOLDS,
    counts=Counts.EXPORT,
    label=_("Feed-in"),
    explanation=_("What we pay for feed-in that is not netted."),
)
FEED_IN_COST = LineType(
    code=LineKind.FEED_IN_COST,
    group=Group.SUPPLY,
    role=Role.SUPPLY,
    vat=VatRule.STANDARD,
    counts=Counts.EXPORT,
    label=_("Feed-in costs"),
    explanation=_("Our cost of handling all that you fed in."),
)
STANDING_CHARGE = LineType(
    code=LineKind.STANDING_CHARGE,
    group=Group.SUPPLY,
    role=Role.SUPPLY,
    vat=VatRule.STANDARD,
    counts=Counts.DAYS,
    label=_("Standing charge"),
    explanation=_("A fixed amount per day for being our customer."),
)
# Each kind of extra is a variant of it, and each line has its own text, VAT rate and role.
EXTRA = LineType(
    code=LineKind.EXTRA,
    group=Group.SUPPLY,
    role=Role.EXTRAS,
    vat=VatRule.STANDARD,
    counts=Counts.TIMES,
    label=_("Extra"),
    explanation=_("A one-off amount."),
)
GRID_FEE = LineType(
    code=LineKind.GRID_FEE,
    group=Group.GRID,
    role=Role.GRID_FEES,
    vat=VatRule.STANDARD,
    counts=Counts.DAYS,
    label=_("Grid fee"),
    explanation=_("For the cables, the pipes and the meter. We pass it to the grid operator."),
)
ENERGY_TAX = LineType(
    code=LineKind.ENERGY_TAX,
    group=Group.TAXES,
    role=Role.ENERGY_TAX,
    vat=VatRule.STANDARD,
    counts=Counts.IMPORT,
    label=_("Energy tax"),
    explanation=_("Set by the government, per unit that you used."),
)
TAX_REDUCTION = LineType(
    code=LineKind.TAX_REDUCTION,
    group=Group.TAXES,
    role=Role.ENERGY_TAX,
    vat=VatRule.STANDARD,
    counts=Counts.DAYS,
    label=_("Energy tax reduction"),
    explanation=_("A fixed reduction for every building that people live or work in."),
)
EXIT_FEE = LineType(
    code=LineKind.EXIT_FEE,
    group=Group.SUPPLY,
    role=Role.EXIT_FEES,
    vat=VatRule.STANDARD,
    counts=Counts.TERM_LEFT,
    label=_("Exit fee"),
    explanation=_("For leaving before the end of your fixed term."),
)
# In the order of the groups, as are the amounts that an instalment is split into.
INSTALMENTS = [
    LineType(
        code=code,
        group=group,
        role=role,
        vat=VatRule.STANDARD,
        counts=Counts.INSTALMENTS,
        label=label,
        explanation=_("An advance, which the settlement deducts."),
    ).kind
    for code, group, role, label in [
        (LineKind.INSTALMENT_SUPPLY, Group.SUPPLY, Role.SUPPLY, _("Instalment, supply")),
        (LineKind.INSTALMENT_GRID, Group.GRID, Role.GRID_FEES, _("Instalment, grid")),
        (LineKind.INSTALMENT_TAXES, Group.TAXES, Role.ENERGY_TAX, _("Instalment, taxes")),
    ]
]

if undeclared := set(LineKind) - LINE_TYPES.keys():
    raise ImproperlyConfigured(f"These kinds of line have no LineType: {', '.join(undeclared)}.")
