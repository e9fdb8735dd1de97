"""A stacked bar chart. All positions are percentages, so it fits any width with crisp text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from math import ceil, floor

from django.forms import Media
from django.forms.widgets import Script
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from kestrel.core import notation

BAR_SHARE = Decimal("0.72")
WIDEST_BAR = 7
HEADROOM = Decimal("1.1")
MOST_GRID_STEPS = 5
MOST_TICKS_ON_A_PHONE = 7

# Render this once on a page that has charts.
CHART_MEDIA = Media(
    css={"all": ["kestrel/chart.css"]},
    js=[Script("kestrel/chart.js", type="module")],  # type: ignore[list-item]
)


@dataclass(frozen=True, kw_only=True)
class Column:
    """`parts` are (CSS class, amount), stacked away from zero; `marks` are CSS classes too."""

    readout: Sequence[str]
    tick: str = ""
    parts: Sequence[tuple[str, Decimal]] = ()
    marks: Sequence[str] = ()
    earlier: Decimal | None = None
    href: str = ""

    def ends(self) -> list[Decimal]:
        amounts = [amount for _, amount in self.parts]
        above = sum((amount for amount in amounts if amount > 0), Decimal())
        return [above, sum(amounts) - above, self.earlier or Decimal()]

    def classes(self) -> set[str]:
        drawn = {name for name, amount in self.parts if amount} | set(self.marks)
        return drawn if self.earlier is None else drawn | {"earlier"}


@dataclass(frozen=True)
class Scale:
    """From `low` to `high`, in round steps. It includes zero, and ends just past the values."""

    step: Decimal
    low: Decimal
    high: Decimal

    @classmethod
    def around(cls, values: Sequence[Decimal]) -> "Scale":
        least, most = min([Decimal(), *values]), max([Decimal(), *values])
        rough = ((most - least) or Decimal(1)) / MOST_GRID_STEPS
        steps = (Decimal(size).scaleb(rough.adjusted()) for size in (1, 2, 5, 10))
        step = next(step for step in steps if step >= rough).normalize()
        if least == most:
            return cls(Decimal(1), least, Decimal(1))
        return cls(step, least / step * HEADROOM, most / step * HEADROOM)

    def depth(self, value: Decimal) -> Decimal:
        """The distance from the top, in percent."""
        return 100 * (self.high - value / self.step) / (self.high - self.low)


@dataclass(frozen=True, kw_only=True)
class BarChart:
    description: str
    unit: str
    columns: Sequence[Column]
    legend: Mapping[str, str] = field(default_factory=dict)
    compact: bool = False

    def render(self) -> SafeString:
        scale = Scale.around([end for column in self.columns for end in column.ends()])
        places = max(0, -scale.step.adjusted())
        drawn = {name for column in self.columns for name in column.classes()}
        context = {
            "chart": self,
            "grid": [
                (_percent(scale.depth(n * scale.step)), notation.number(n * scale.step, places), n)
                for n in range(ceil(scale.low), floor(scale.high) + 1)
            ],
            "columns": [self._place(index, scale) for index in range(len(self.columns))],
            "ticks": self._ticks(),
            "legend": [(name, text) for name, text in self.legend.items() if name in drawn],
        }
        return render_to_string("kestrel/chart.html", context)

    def _across(self, columns: Decimal | int) -> Decimal:
        return Decimal(100) * columns / len(self.columns)

    def _place(self, index: int, scale: Scale) -> dict[str, object]:
        column = self.columns[index]
        middle = self._across(index + Decimal("0.5"))
        width = min(self._across(BAR_SHARE), Decimal(WIDEST_BAR))
        reached = {True: Decimal(), False: Decimal()}
        bars = []
        for name, amount in column.parts:
            if amount:
                start = reached[amount > 0]
                end = reached[amount > 0] = start + amount
                top, bottom = sorted([scale.depth(start), scale.depth(end)])
                bars.append((name, _percent(top), _percent(bottom - top)))
        return {
            "column": column,
            "bars": bars,
            "band": (_percent(self._across(index)), _percent(self._across(1))),
            "left": _percent(middle - width / 2),
            "middle": _percent(middle),
            "right": _percent(middle + width / 2),
            "width": _percent(width),
            "earlier": column.earlier is not None and _percent(scale.depth(column.earlier)),
        }

    def _ticks(self) -> list[tuple[str, str, bool]]:
        """Position, text, and whether a narrow chart leaves it out."""
        ticked = [(index, column.tick) for index, column in enumerate(self.columns) if column.tick]
        every = ceil(len(ticked) / MOST_TICKS_ON_A_PHONE)
        return [
            (_percent(self._across(index + Decimal("0.5"))), text, number % every > 0)
            for number, (index, text) in enumerate(ticked)
        ]


def _percent(value: Decimal) -> str:
    return f"{value:.2f}%"
