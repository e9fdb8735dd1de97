from collections.abc import Collection, Iterator, Sequence
from datetime import date
from decimal import Decimal

from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _

from apps.billing.fuel_mix.models import SOURCES, FuelMix
from apps.billing.models.statement import FuelLabel
from apps.contracts.models import Commodity, Contract, Product
from apps.contracts.queries import running_after
from kestrel.core import notation

# Last year's must be stated by 1 May, and is asked for a month before.
ASKED_FROM_MONTH = 4


def labels(products: Collection[Product], *, today: date) -> dict[str, tuple[FuelLabel, ...]]:
    """By electricity product: its own latest mix, and the supplier's, as far as they are known."""
    codes = {each.code for each in products if each.commodity == Commodity.ELECTRICITY}
    found = FuelMix.objects.filter(Q(product__in=codes) | Q(product=None), year__lt=today.year)
    latest = {
        mix.product_id: FuelLabel(
            mix.year, bool(mix.product_id), mix.sources, mix.co2, mix.radioactive_waste
        )
        for mix in (found.order_by("year") if codes else ())
    }
    return {code: tuple(latest[x] for x in (code, None) if x in latest) for code in codes}


def table(stated: Sequence[FuelLabel]) -> list[list[str]]:
    """A header and rows in the active language, with a column for each label. Empty without any."""
    if not stated:
        return []
    headings = [
        (_("Your product, %(year)s") if x.of_product else _("All that we supplied, %(year)s"))
        % {"year": x.year}
        for x in stated
    ]
    rows = [
        [str(name), *(notation.percent(x.sources.get(code, Decimal(0)) / 100) for x in stated)]
        for code, name in SOURCES.items()
        if any(code in x.sources for x in stated)
    ]
    for name, grams in [
        (_("CO2, in grams per kWh"), [x.co2 for x in stated]),
        (_("Radioactive waste, in grams per kWh"), [x.radioactive_waste for x in stated]),
    ]:
        if any(each is not None for each in grams):
            rows.append([name, *("" if each is None else notation.exact(each) for each in grams)])
    return [[_("Source"), *headings], *rows]


def missing(*, today: date) -> Iterator[tuple[int, str | None]]:
    """The year that is due, with its products that still have customers. None is the supplier."""
    year = today.year - (1 if today.month >= ASKED_FROM_MONTH else 2)
    own = Contract.objects.filter(product=OuterRef("pk"))
    of_the_year = own.filter(running_after(date(year, 1, 1)), starts_on__lt=date(year + 1, 1, 1))
    supplied = Product.objects.filter(Exists(of_the_year), commodity=Commodity.ELECTRICITY)
    running = supplied.annotate(is_running=Exists(own.filter(running_after(today))))
    products = dict(running.order_by("pk").values_list("pk", "is_running"))
    known = FuelMix.objects.filter(year__range=(year, today.year - 1))
    stated = set(known.values_list("product", flat=True))
    due = [None, *filter(products.get, products)] if products else []
    return ((year, each) for each in due if each not in stated)
