"""Usage as bars: import above the line, export below it."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from apps.contracts.models import Commodity, Connection
from apps.portal.charts.rows import OFF_PEAK, Row
from kestrel.core import notation
from kestrel.core.charts import BarChart, Column
from kestrel.core.notation import in_units
from kestrel.core.periods import Period

SHADES = 6


def usage_chart(
    rows: Sequence[Row],
    connection: Connection,
    period: Period,
    *,
    in_euros: bool = False,
    link: Callable[[Row], str] | None = None,
    compact: bool = False,
) -> SafeString:
    unit = "€" if in_euros else connection.unit
    columns = [
        Column(
            readout=[row.title, *_readout(row, connection.unit, in_euros), *row.notes],
            tick=row.tick,
            parts=_costs(row) if in_euros else _volumes(row, connection),
            marks=_marks(row),
            earlier=_height(row.earlier, in_euros) if row.earlier else None,
            href=link(row) if link and row.is_shown else "",
        )
        for row in rows
    ]
    return BarChart(
        description=_("Usage in %(unit)s, %(days)s")
        % {"unit": unit, "days": notation.days(period)},
        unit=unit,
        columns=columns,
        legend={
            "taken": _("From your group"),
            "import": _("Used"),
            "gas": _("Used"),
            "normal": _("Normal"),
            "off_peak": _("Off-peak"),
            **{_colour(at): name for at, name in enumerate(rows[0].point.windows if rows else ())},
            "export": _("Fed in"),
            "given": _("To your group"),
            "cost": _("Cost"),
            "earned": _("Earned"),
            "estimated": _("Estimated"),
            "gap": _("No readings"),
            "partial": _("Some readings are missing"),
            "earlier": _("A year earlier"),
        },
        compact=compact,
    ).render()


def _volumes(row: Row, connection: Connection) -> list[tuple[str, Decimal]]:
    measured, estimated, beyond = row.point.tally
    point, shared = row.point, row.shared
    rates = [(_colour(at), name, sums) for at, (name, sums) in enumerate(point.windows.items())]
    rest = "gas" if connection.commodity == Commodity.GAS else "import"
    if point.off_peak:
        rates, rest = [("off_peak", OFF_PEAK, point.off_peak)], "normal"
    # What is shared of an estimate is drawn as estimated.
    used = [
        (colour, max(sums.measured.imported - row.taken_at(name), 0))
        for colour, name, sums in rates
    ]
    left = measured.imported - sum(amount for _name, amount in used)
    taken = min(shared.taken, left) if shared else 0
    given = min(shared.given, measured.exported) if shared else 0
    parts = [
        ("taken", taken),
        *used,
        (rest, left - taken),
        ("estimated", estimated.imported + beyond.imported),
        ("given", -given),
        ("export", given - measured.exported),
        ("estimated", -estimated.exported - beyond.exported),
    ]
    return [(name, in_units(amount)) for name, amount in parts]


def _colour(place: int) -> str:
    """Classes of its own, though the colours repeat."""
    return f"rate-{place} shade-{place % SHADES}"


def _height(row: Row, in_euros: bool) -> Decimal | None:
    if in_euros:
        return row.priced.exact if row.priced else None
    return row.imported


def _costs(row: Row) -> list[tuple[str, Decimal]]:
    if not row.priced:
        return []
    totals, cost = row.point.tally.all_counted(), row.priced.exact
    guessed = cost * totals.estimated.intervals / max(totals.counted.intervals, 1)
    return [("cost" if cost > 0 else "earned", cost - guessed), ("estimated", guessed)]


def _marks(row: Row) -> list[str]:
    if not row.point.missing:
        return []
    return ["partial" if row.point.has_figures else "gap"]


def _readout(row: Row, unit: str, in_euros: bool) -> Iterator[str]:
    amounts = [
        (_("Used"), row.imported),
        (_("Normal"), row.normal if row.off_peak else None),
        (_("Off-peak"), row.off_peak or None),
        *((name, row.in_window(name) or None) for name in row.point.windows),
        (_("From your group"), row.taken or None),
        (_("Fed in"), row.exported or None),
        (_("To your group"), row.given or None),
    ]
    yield from (f"{name}: {notation.quantity(x, unit)}" for name, x in amounts if x is not None)
    if row.cost is not None:
        yield _("Cost") + f": {notation.euros(row.cost)}"
    if row.earlier and (x := row.earlier_amount(in_euros=in_euros)) is not None:
        amount = notation.euros(x) if in_euros else notation.quantity(x, unit)
        yield f"{row.earlier.full_title}: {amount}"
