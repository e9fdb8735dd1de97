"""The customer's last twelve months, priced on every product that is on offer."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.utils import timezone

from apps.billing.queries import CannotRate, Caveat, Estimator
from apps.contracts import queries as contracts
from apps.contracts.models import Product
from apps.portal.models import DaySummary
from apps.portal.queries.supplies import Supply
from apps.portal.queries.usage import Window
from kestrel.core.periods import Period, add_months


@dataclass(frozen=True)
class Offer:
    """`total` is None when prices are missing; `extra` is what it costs over their own."""

    product: Product
    is_own: bool
    total: Decimal | None
    extra: Decimal | None
    caveats: Sequence[Caveat] = ()


def last_twelve_months(supply: Supply) -> Window | None:
    """Whole days, from the first reading since the customer last came to this connection."""
    if not supply.usage_up_to:
        return None
    end = timezone.localdate(supply.usage_up_to)
    runs = [days for _, days in supply.days_in(Period(add_months(end, -12), end))]
    start = end
    for days in reversed(runs):
        start = days.start if days.end == start else start
    known = DaySummary.objects.filter(ean=supply.ean, day__gte=start, day__lt=end)
    first = known.order_by("day").values_list("day", flat=True).first()
    return supply.window(Period(first, end)) if first else None


def offers(supply: Supply, window: Window, *, netting: bool | None, today: date) -> list[Offer]:
    """The cheapest first. With `netting` None, today's rule applies."""
    own = supply.contract.product

    def total(product: Product) -> tuple[Decimal | None, list[Caveat]]:
        try:
            estimator = Estimator(
                supply.contract, window.period, product=product, netting=netting, prices_on=today
            )
        except CannotRate:
            return None, []
        if estimator.lacks_market_prices:
            return None, []
        rating, caveats = estimator.estimate(*window.intervals.amounts)
        return rating.total, caveats

    products = [own, *contracts.products_on_offer(own.commodity).exclude(pk=own.pk)]
    totals = {product: total(product) for product in products}
    base, found = totals[own][0], []
    for product, (cost, caveats) in totals.items():
        extra = None if cost is None or base is None else cost - base
        found.append(Offer(product, product == own, cost, extra, caveats))
    return sorted(found, key=lambda offer: (offer.total is None, offer.total))
