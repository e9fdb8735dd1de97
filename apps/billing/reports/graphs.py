"""The charts above a report."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import TypeVar

from apps.contracts.models import Commodity
from kestrel.core import notation
from kestrel.core.charts import BarChart, Column
from kestrel.core.periods import Period

Key = TypeVar("Key")
# By the CSS class and the name of each series. None is a figure that is not known.
Series = Mapping[tuple[str, str], Mapping[Key, Decimal | None]]

UNITS: dict[str, str] = {Commodity.ELECTRICITY: "kWh", Commodity.GAS: "m³"}
MOST_TICKS = 12


def monthly_chart(title: str, unit: str, period: Period, series: Series[date]) -> BarChart:
    months = period.months()
    every, pattern = -(-len(months) // MOST_TICKS), "M" if len(months) <= MOST_TICKS else "m/y"
    names = {
        month.start: (notation.days(month), "" if n % every else notation.day(month.start, pattern))
        for n, month in enumerate(months)
    }
    return chart(title, unit, names, series)


def chart(
    title: str, unit: str, names: Mapping[Key, tuple[str, str]], series: Series[Key]
) -> BarChart:
    """`names` has each bar's name, in full and as it is written under the bar."""
    columns = []
    for key, (name, tick) in names.items():
        own = {label: values[key] for label, values in series.items() if key in values}
        columns.append(
            Column(
                readout=[name, *(_said(text, x, unit) for (_, text), x in own.items())],
                tick=tick,
                parts=[(style, x) for (style, _), x in own.items() if x],
                marks=["gap"] if None in own.values() else [],
            )
        )
    legend = dict(series.keys()) if len(series) > 1 else {}
    return _in_thousands(BarChart(description=title, unit=unit, columns=columns, legend=legend))


def _said(name: str, value: Decimal | None, unit: str) -> str:
    if value is None:
        return name
    amount = notation.euros(value) if unit == "€" else notation.quantity(abs(value), unit, 0)
    return f"{name}: {amount}"


def _in_thousands(chart: BarChart) -> BarChart:
    """The scale has room for five characters."""
    most = max((abs(end) for column in chart.columns for end in column.ends()), default=0)
    if most < 10_000:
        return chart
    size, words = (1000, "thousand") if most < 10**7 else (10**6, "million")
    columns = [
        replace(column, parts=[(style, x / size) for style, x in column.parts])
        for column in chart.columns
    ]
    title = f"{chart.description}, in {words}s" + (chart.unit and f" of {chart.unit}")
    return replace(chart, columns=columns, description=title, unit="")
