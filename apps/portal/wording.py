"""What the portal calls the supplier, a connection, a length of time, and what a cost lacks."""

from decimal import Decimal

from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from apps.billing.queries import Caveat, supplier
from apps.contracts.models import Commodity, Connection, Product
from kestrel.brand.models import Brand
from kestrel.core.notation import number

# By the code of the hold, or of what a quote assumes.
CAVEATS = {
    "missing_readings": gettext_lazy("Readings are missing, and count as zero"),
    "readings_under_review": gettext_lazy("We are checking an unusual reading"),
    "coarse_readings": gettext_lazy(
        "There are no readings per hour, so use is spread over the prices"
    ),
    "missing_market_prices": gettext_lazy("Some market prices are not in yet, and count as zero"),
    "group_lacks_readings": gettext_lazy("Your sharing group's readings are not all in yet"),
    "no_price": gettext_lazy("The price of some days is not known yet"),
    "no_feed_in_price": gettext_lazy("The feed-in price is not known yet, and counts as zero"),
    "no_grid_fee": gettext_lazy("The grid fee is not known yet"),
    "no_tax_row": gettext_lazy("The taxes of some days are not known yet"),
    "above_last_band": gettext_lazy("The tax on this much use is not known yet"),
    "provisional_tax_row": gettext_lazy("The tax rates are provisional"),
    "grid_fee_assumed": gettext_lazy(
        "The grid fee is an estimate, until we know your grid operator"
    ),
    "few_market_prices": gettext_lazy(
        "We have less than a year of market prices, so this is a rough guide"
    ),
}
ANY_OTHER_CAVEAT = gettext_lazy("We are checking something that can change this amount")


def caveat(found: Caveat) -> StrOrPromise:
    text = CAVEATS.get(found.code, ANY_OTHER_CAVEAT)
    if found.is_earlier:
        return format_lazy("{} ({})", text, gettext_lazy("earlier in your contract year"))
    return text


def trade_name(brand: Brand | None) -> str:
    named = brand or supplier()
    return named.name if named else "Kestrel"


def commodity(of: Connection | Product) -> str:
    return _("Gas") if of.commodity == Commodity.GAS else _("Electricity")


def supply_name(connection: Connection, *, with_address: bool) -> str:
    address = f" · {connection.street} {connection.number}" if with_address else ""
    return commodity(connection) + address


def quarters(count: int) -> str:
    """A number of quarter-hours, as a length of time."""
    if count < 8:
        return _("%(count)s minutes") % {"count": count * 15}
    return _("%(count)s hours") % {"count": number(Decimal(count) / 4)}
