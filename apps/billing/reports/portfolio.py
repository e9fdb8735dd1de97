"""How many contracts came, went and stayed, and what they used. Docstrings are shown."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal

from django.utils import timezone

from apps.billing.reports.calculations import delivered
from apps.billing.reports.figures import Delivered, Gap, ProductFigures
from apps.billing.reports.graphs import UNITS, monthly_chart
from apps.billing.reports.tables import Annotated, Cell, Row
from apps.contracts.models import Product
from kestrel.core.charts import BarChart
from kestrel.core.periods import Period
from kestrel.core.sql import run

FLOWS = ["gained", "lost", "changed", "moved"]
COUNTS = ["opening", *FLOWS, "active"]
COLUMNS = ["product", *COUNTS, "imported", "exported", "unit", "problem"]
OF_VOLUMES = (Gap.READINGS, Gap.UNDER_REVIEW, Gap.ESTIMATED, Gap.BEFORE_TAKEOVER)

# Each start adds one and each end takes one off. Those before the period have no month.
STARTS_AND_ENDS = """
WITH signed AS NOT MATERIALIZED (SELECT * FROM contracts_contract WHERE status = 'signed'),
steps AS (
    SELECT own.product_id, own.starts_on AS day, 1 AS step, CASE
        WHEN own.starts_on < %(start)s THEN 'opening'
        WHEN EXISTS (
            SELECT FROM signed other WHERE other.ends_on = own.starts_on
            AND (other.connection_id, other.customer_id) = (own.connection_id, own.customer_id)
        ) THEN 'changed'
        WHEN EXISTS (SELECT FROM signed other WHERE other.id = own.follows_id) THEN 'moved'
        ELSE 'gained' END AS why
    FROM signed own
    UNION ALL
    SELECT own.product_id, own.ends_on, -1, CASE
        WHEN own.ends_on < %(start)s THEN 'opening'
        WHEN EXISTS (
            SELECT FROM signed other WHERE other.starts_on = own.ends_on
            AND (other.connection_id, other.customer_id) = (own.connection_id, own.customer_id)
        ) THEN 'changed'
        WHEN EXISTS (
            SELECT FROM contracts_contract other
            WHERE other.follows_id = own.id AND other.status <> 'canceled'
        ) THEN 'moved'
        ELSE 'lost' END
    FROM signed own
)
SELECT product_id, greatest(date_trunc('month', day::timestamp)::date, %(start)s), why, sum(step)
FROM steps WHERE day < %(end)s GROUP BY 1, 2, 3
"""

# By product, and then by month; the whole period is None.
Counts = Mapping[str, Mapping[date | None, Counter[str]]]


def per_product(period: Period) -> Annotated:
    """Contracts before and at the end of the period, and their use up to yesterday. A change of
    product or a move is neither gained nor lost: "changed" and "moved" are in less out."""
    return _report(period, [None])


def per_month(period: Period) -> Annotated:
    """The portfolio of each product, month by month."""
    return _report(period, [month.start for month in period.months()])


def _report(period: Period, months: Sequence[date | None]) -> Annotated:
    found, notes = delivered(period, now=timezone.now())
    counts = _counts(period)
    products = list(Product.objects.filter(pk__in=counts).order_by("pk"))
    rows: list[Row] = []
    for month in months:
        for product in products:
            own, used = counts[product.pk][month], found.get(product.pk, ProductFigures()).of(month)
            if any(own.values()):
                row: list[Cell] = [product.pk, *(own[name] for name in COUNTS)]
                row += used.imported, used.exported, UNITS[product.commodity]
                row.append(used.problem(OF_VOLUMES))
                rows.append((f"{month:%Y-%m}", *row) if month else row)
    return Annotated(rows, notes, list(_charts(period, products, counts, found)) if rows else [])


def _counts(period: Period) -> Counts:
    found: dict[str, dict[date | None, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for code, month, why, steps in run(STARTS_AND_ENDS, start=period.start, end=period.end):
        for key in (month, None):
            found[code][key][why] += -steps if why == "lost" else steps
    for own in found.values():
        active = own[None]["opening"]
        for month in period.months():
            each = own[month.start]
            each["opening"] = active
            active += each["gained"] - each["lost"] + each["changed"] + each["moved"]
            each["active"] = active
        own[None]["active"] = active
    return found


def _charts(
    period: Period, products: Sequence[Product], counts: Counts, found: Delivered
) -> Iterator[BarChart]:
    def count(name: str, sign: int = 1) -> dict[date, Decimal]:
        return {
            month.start: Decimal(sign * sum(own[month.start][name] for own in counts.values()))
            for month in period.months()
        }

    yield monthly_chart("Active contracts", "", period, {("plain", "Active"): count("active")})
    both = {("good", "Gained"): count("gained"), ("bad", "Lost"): count("lost", -1)}
    yield monthly_chart("Gained and lost", "", period, both)
    for commodity, unit in UNITS.items():
        if own := [found[x.pk] for x in products if x.commodity == commodity and x.pk in found]:
            used = {x.start: [each.of(x.start) for each in own] for x in period.months()}
            series = {
                ("import", "Imported"): {
                    month: sum((x.imported for x in each), Decimal())
                    for month, each in used.items()
                },
                ("export", "Exported"): {
                    month: -sum((x.exported for x in each), Decimal())
                    for month, each in used.items()
                },
            }
            yield monthly_chart(commodity.capitalize(), unit, period, series)
