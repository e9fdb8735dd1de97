"""What each product earned above the market value of its energy. Docstrings are shown."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal

from django.utils import timezone

from apps.billing.reports.calculations import delivered
from apps.billing.reports.figures import Delivered, Figures
from apps.billing.reports.graphs import UNITS, chart, monthly_chart
from apps.billing.reports.tables import Annotated, Row
from apps.contracts.models import Product
from kestrel.core.charts import BarChart
from kestrel.core.money import rounded
from kestrel.core.periods import Period

AMOUNTS = ["revenue", "market_value", "margin"]
COLUMNS = ["product", "imported", "exported", "unit", *AMOUNTS, "per_unit", "problem"]
MARGIN = "plain", "Margin"
UNKNOWN = "gap", "Market prices are missing"


def per_product(period: Period) -> Annotated:
    """What the days up to yesterday earned, invoiced or not, less what their energy was worth at
    the market price of each quarter-hour. Without VAT, energy tax and grid fees."""
    return _report(period, [None])


def per_month(period: Period) -> Annotated:
    """The margin of each product, month by month."""
    return _report(period, [month.start for month in period.months()])


def _report(period: Period, months: Sequence[date | None]) -> Annotated:
    found, notes = delivered(period, now=timezone.now())
    products = list(Product.objects.filter(pk__in=found).order_by("pk"))
    rows: list[Row] = []
    for month in months:
        for product in products:
            if month is None or month in found[product.pk].months:
                row = _row(product, found[product.pk].of(month))
                rows.append((f"{month:%Y-%m}", *row) if month else row)
    if any(each.whole.margin is None for each in found.values()):
        notes.append(
            "Where market prices are missing there is no market value and no margin."
            " The totals of those two columns leave such rows out."
        )
    return Annotated(rows, notes, list(_charts(period, products, found)) if rows else [])


def _row(product: Product, own: Figures) -> Row:
    value = None if own.margin is None else own.market_value
    per_unit = None if own.margin is None or not own.imported else own.margin / own.imported
    amounts = own.revenue, value, own.margin, None if per_unit is None else rounded(per_unit, 5)
    return product.pk, own.imported, own.exported, UNITS[product.commodity], *amounts, own.problem()


def _charts(period: Period, products: Sequence[Product], found: Delivered) -> Iterator[BarChart]:
    names = {each.pk: (each.name, each.pk[: max(3, 60 // len(products))]) for each in products}
    margins = {code: found[code].of(None).margin for code in names}
    priced = {code: margin for code, margin in margins.items() if margin is not None}
    unpriced = dict.fromkeys(margins.keys() - priced.keys())
    yield chart("Margin per product", "€", names, {MARGIN: priced, UNKNOWN: unpriced})
    months = {
        x.start: [each.of(x.start).margin for each in found.values()] for x in period.months()
    }
    known = {month: sum(filter(None, own), Decimal()) for month, own in months.items()}
    unknown = {month: None for month, own in months.items() if None in own}
    yield monthly_chart("Margin per month", "€", period, {MARGIN: known, UNKNOWN: unknown})
