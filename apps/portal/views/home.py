"""The first page: this month, each connection, and the money."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.http import HttpResponse
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from apps.contracts.models import Move
from apps.portal import queries, wording
from apps.portal.charts.rows import Row
from apps.portal.charts.usage import usage_chart
from apps.portal.queries.costs import Cost, cost_so_far
from apps.portal.queries.freshness import Freshness, unusual_use_on
from apps.portal.queries.instalments import Outlook, coming_instalment, outlook_of
from apps.portal.queries.invoices import invoices_of
from apps.portal.queries.supplies import Supply
from apps.portal.views.invoices import money_of
from apps.portal.views.usage import Choice
from apps.portal.visits import Visit, portal_page
from apps.portal.zooms import Resolution, Zoom
from kestrel.core.periods import Period

MOST_CARDS = 6
LATEST_INVOICES = 3


@dataclass(frozen=True)
class Card:
    """A connection in its latest month with readings, however long ago that is."""

    supply: Supply
    freshness: Freshness
    month: Period
    total: Row
    year: Row
    cost: Cost | None
    chart: SafeString
    outlook: Outlook | None
    unusual_on: date | None


@portal_page
def home(visit: Visit) -> HttpResponse:
    stamp, customer = visit.stamp, visit.customer.pk
    shown = visit.current_supplies or [
        each for each in visit.supplies if each.so_far.end == visit.supplies[0].so_far.end
    ]
    cards = [_card(visit, supply) for supply in shown[:MOST_CARDS]]
    return visit.page(
        "home",
        "home",
        stamp=stamp,
        up_to=queries.usage_up_to([customer], today=visit.today)[customer],
        tone=next((card.freshness.tone for card in cards if card.freshness.tone), ""),
        month=_month(cards, is_all=len(shown) <= MOST_CARDS) if cards else None,
        cards=cards,
        has_more=len(shown) > MOST_CARDS,
        move=Move.objects.filter(customer=customer, saga__finished_at=None).first(),
        invoices=invoices_of(customer)[:LATEST_INVOICES],
        instalment=coming_instalment(card.outlook for card in cards if card.outlook),
        **money_of(visit),
    )


@portal_page
def stamp(visit: Visit) -> HttpResponse:
    of_prices = visit.request.GET.get("of") == "prices"
    return HttpResponse(visit.prices_stamp if of_prices else visit.stamp, content_type="text/plain")


def _card(visit: Visit, supply: Supply) -> Card:
    choice = Choice(supply, Zoom.MONTH, supply.latest_day, in_euros=False)
    month = choice.figures(choice.period)
    [year] = supply.window(Period.year_of(choice.day)).summarised(Resolution.YEAR)
    return Card(
        supply=supply,
        freshness=visit.freshness[supply.ean],
        month=month.period,
        total=month.total,
        year=Row(Zoom.YEARS, year),
        cost=cost_so_far(supply, supply.window(month.period)),
        chart=usage_chart(
            month.rows, supply.connection, month.period, link=choice.url_into, compact=True
        ),
        outlook=outlook_of(supply),
        unusual_on=unusual_use_on(supply, now=visit.now),
    )


def _month(cards: Sequence[Card], *, is_all: bool) -> dict[str, object]:
    """The latest month with readings. Its cost is that of all cards, and says what it lacks."""
    measured = [card for card in cards if card.total.point.has_figures]
    period = max(card.month for card in measured or cards)
    measured = [card for card in measured if card.month == period]
    volumes: dict[tuple[str, str], Decimal] = {}
    for card in measured:
        connection = card.supply.connection
        amounts = [(wording.commodity(connection), card.total.imported)]
        amounts += [(_("Fed in"), card.total.exported)] if card.total.exported else []
        for name, amount in amounts:
            key = (name, connection.unit)
            volumes[key] = volumes.get(key, Decimal()) + (amount or 0)
    costs = [
        (supply, card.cost if card.month == period else cost_so_far(supply, supply.window(period)))
        for card in cards
        for supply in [card.supply]
        if any(supply.days_in(period))
    ]
    several = len({card.supply.connection.address_line for card in cards}) > 1
    caveats = [
        f"{wording.supply_name(supply.connection, with_address=several)}: {text}"
        if len(cards) > 1
        else text
        for supply, cost in costs
        for text in (cost.caveats if cost else [_("No readings yet, so not in this amount")])
    ]
    return {
        "period": period,
        "cost": sum(cost.total for _supply, cost in costs if cost),
        "caveats": caveats if is_all else [*caveats, _("Only the connections on this page")],
        "volumes": [(name, amount, unit) for (name, unit), amount in volumes.items()],
    }
