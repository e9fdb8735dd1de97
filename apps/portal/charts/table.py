"""The usage table, which the page shows and the download repeats."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from apps.portal.charts.rows import Row

EUROS = "€"


@dataclass(frozen=True)
class Column:
    title: str
    unit: str
    amount: Callable[[Row], Decimal | None]

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})"

    @property
    def is_money(self) -> bool:
        return self.unit == EUROS


def columns_of(
    rows: Sequence[Row], unit: str, *, in_euros: bool, earlier_name: str
) -> Iterator[Column]:
    """Those that these rows have something for."""
    yield Column(_("Used"), unit, lambda row: row.imported)
    if any(row.off_peak is not None for row in rows):
        yield Column(_("Normal"), unit, lambda row: row.normal)
        yield Column(_("Off-peak"), unit, lambda row: row.off_peak)
    for name in rows[0].point.windows if rows else ():
        yield Column(str(capfirst(name)), unit, partial(Row.in_window, name=name))
    if any(row.taken for row in rows):
        yield Column(_("From your group"), unit, lambda row: row.taken)
    if any(row.exported or row.point.export_gaps.missing for row in rows):
        yield Column(_("Fed in"), unit, lambda row: row.exported)
    if any(row.given for row in rows):
        yield Column(_("To your group"), unit, lambda row: row.given)
    if in_euros:
        yield Column(_("Cost"), EUROS, lambda row: row.cost)
    if any(row.earlier for row in rows):
        yield Column(
            _("A year earlier") + f", {earlier_name}",
            EUROS if in_euros else unit,
            lambda row: row.earlier_amount(in_euros=in_euros),
        )
