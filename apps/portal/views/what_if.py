from decimal import Decimal

from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.billing.queries import Caveat
from apps.contracts.models import Commodity
from apps.portal.charts.rows import Row, remarks_on, total_of
from apps.portal.queries.comparison import Offer, last_twelve_months, offers
from apps.portal.queries.supplies import Supply
from apps.portal.queries.usage import Window
from apps.portal.visits import Visit, portal_page
from apps.portal.zooms import Resolution, Zoom


@portal_page
def what_if(visit: Visit, ean: str | None = None) -> HttpResponse:
    if not ean and not visit.supplies:
        return visit.page("no_contract", "what_if")
    supply = visit.supply(ean) if ean else visit.supplies[0]
    window = last_twelve_months(supply)
    return visit.page(
        "what_if",
        "what_if",
        stamp=visit.stamp,
        supply=supply,
        freshness=visit.freshness[supply.ean],
        connections=visit.switch(supply, lambda each: reverse("portal:what_if", args=[each.ean])),
        **(_comparison(visit, supply, window) if window else {}),
    )


def _comparison(visit: Visit, supply: Supply, window: Window) -> dict[str, object]:
    total = total_of(
        [Row(Zoom.YEARS, each) for each in window.detailed(Resolution.YEAR)], window.period
    )
    rules: list[tuple[bool | None, str, str]] = [(None, _("What it would cost"), "")]
    if total.exported and supply.connection.is_small:
        rules = [
            (
                True,
                _("Until 2027"),
                _("With net metering: feed-in is taken off your use."),
            ),
            (
                False,
                _("From 2027"),
                _(
                    "You pay for all your use, at the taxes of 2027. Feed-in earns its own price,"
                    " and at least the legal minimum."
                ),
            ),
        ]
    elif not total.exported and supply.connection.commodity == Commodity.ELECTRICITY:
        detail = _("You fed nothing in, so it is the same with and without net metering.")
        rules = [(None, _("What it would cost"), detail)]
    found = [offers(supply, window, netting=rule[0], today=visit.today) for rule in rules]
    known = [offer for each in found for offer in each if offer.total is not None]
    own = [offer.total or Decimal() for offer in known if offer.is_own]
    return {
        "period": window.period,
        "total": total,
        "scenarios": [
            (title, detail, each, _shared_caveats(each))
            for (_rule, title, detail), each in zip(rules, found, strict=True)
        ],
        "dearest": max((offer.total or 0 for offer in known), default=0),
        "netting_is_worth": own[1] - own[0] if len(own) == 2 else None,
        "remarks": remarks_on(total, supply.connection.unit),
    }


def _shared_caveats(found: list[Offer]) -> list[Caveat]:
    """Those of every total are said once, and the others beside their product."""
    each = [offer.caveats for offer in found if offer.total is not None]
    return [caveat for own in each[:1] for caveat in own if all(caveat in x for x in each)]
