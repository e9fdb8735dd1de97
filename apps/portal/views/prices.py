"""The contract with its prices, and prices that go by time for today and tomorrow."""

from datetime import date
from decimal import Decimal
from itertools import groupby

from django.http import Http404, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.billing.fuel_mix import queries as fuel_mix
from apps.billing.queries import (
    QuarterPrice,
    Tariff,
    estimate_exit_fee,
    exit_fee_for,
    memberships_from,
)
from apps.contracts.models import Contract
from apps.contracts.queries import standing_endings
from apps.metering.queries import QUARTER
from apps.portal.charts.rows import clock_tick
from apps.portal.forms.leaving import LeavingForm
from apps.portal.queries.choices import last_contract
from apps.portal.visits import Visit, portal_page
from kestrel.core import notation
from kestrel.core.charts import BarChart, Column
from kestrel.core.periods import DAY


@portal_page
def contract(visit: Visit, ean: str) -> HttpResponse:
    supply = visit.supply(ean)
    tariff, day = Tariff(supply.contract), supply.so_far.last_day
    changes = {*tariff.changes_after(day), *tariff.sharing_changes_after(day)}
    coming = sorted(filter(supply.contract.supplies_on, changes))
    tariffs = [(on, list(tariff.prices_on(on)), tariff.extras_on(on)) for on in [day, *coming]]
    own = supply.contract
    switches = [on for on in own.invoicing_changes if on > day and own.supplies_on(on)]
    leaving, product = _leaving(visit, own), own.product
    mix = fuel_mix.labels([product], today=visit.today).get(product.code, ())
    signed = visit.customer.agreements.filter(contracts__in=supply.contracts).defer("pdf")
    return visit.page(
        "contract",
        "account",
        supply=supply,
        tariffs=tariffs,
        invoicing=[(on, own.invoicing_on(on)) for on in [day, *switches]],
        has_instalments=own.yearly_days_from(day),
        fuel_mix=fuel_mix.table(mix),
        shares=memberships_from(supply.contract, day),
        agreements=signed.order_by("-created_at"),
        ends_on=last_contract(supply).ends_on,
        **leaving,
    )


def _leaving(visit: Visit, contract: Contract) -> dict[str, object]:
    """The exit fee of the notice that stands, or else of notice for a day of their choice."""
    if not contract.fixed_until or contract.fixed_until <= visit.today:
        return {}
    ending = standing_endings([contract.pk]).get(contract.pk)
    if ending and ending.ends_on < contract.fixed_until:
        return {"leaves_on": ending.ends_on, "fee": exit_fee_for(ending)}
    asked = visit.request.GET.get("leave")
    form = LeavingForm({"leave": asked or visit.today + 30 * DAY}, today=visit.today)
    if not form.is_valid():
        return {"leaving": form}
    on = form.cleaned_data["leave"]
    fee = estimate_exit_fee(contract, on=on, noticed_on=visit.today)
    return {"leaving": form, "leaves_on": on, "fee": fee}


@portal_page
def prices(visit: Visit, ean: str) -> HttpResponse:
    stamp, supply = visit.prices_stamp, visit.supply(ean)
    if not supply.has_prices_by_time:
        raise Http404
    days = [
        {"title": title, "day": day} | _day(visit, title, supply.contract_on(day), day)
        for title, day in [(_("Today"), visit.today), (_("Tomorrow"), visit.today + DAY)]
    ]
    return visit.page("prices", "usage", stamp=stamp, stamp_of="prices", supply=supply, days=days)


def _day(visit: Visit, title: str, contract: Contract | None, day: date) -> dict[str, object]:
    """Each day by its own contract."""
    if contract is None:
        return {}
    tariff = Tariff(contract)
    if contract.product.rules.needs_intervals:
        by_time = _market_day(visit, title, tariff.quarters_of(day))
        return {"contract": contract, "shared": tariff.shared_price_on(day)} | by_time
    return {"contract": contract, "rates": [x for x in tariff.prices_on(day) if not x.is_per_day]}


def _market_day(visit: Visit, title: str, quarters: list[QuarterPrice]) -> dict[str, object]:
    known = {each: each.gross for each in quarters if each.gross is not None}
    if not known:
        return {}
    average = sum(known.values(), Decimal()) / len(known)
    now = next(
        (each for each in known if each.starts_at <= visit.now < each.starts_at + QUARTER), None
    )
    columns = [
        Column(
            readout=[
                notation.clock_span(each.starts_at, each.starts_at + QUARTER),
                *filter(None, [each.window]),
                notation.euros(known[each], 4) if each in known else _("No price"),
            ],
            tick=clock_tick(timezone.localtime(each.starts_at)),
            parts=[("cheap" if known[each] < average else "price", known[each])]
            if each in known
            else [],
            marks=["now"] if each is now else [] if each in known else ["gap"],
        )
        for each in quarters
    ]
    legend = {
        "cheap": _("Below average"),
        "price": _("Above average"),
        "now": _("Now"),
        "gap": _("No price"),
    }
    return {
        "quarters": quarters,
        "stretches": _stretches(quarters),
        "now": now,
        "lowest": min(known, key=known.__getitem__),
        "highest": max(known, key=known.__getitem__),
        "average": average,
        "chart": BarChart(description=title, unit="€", columns=columns, legend=legend).render(),
    }


def _stretches(quarters: list[QuarterPrice]) -> list[tuple[str, QuarterPrice]]:
    """Quarter-hours in a row that have one price, as in a window or a gas day."""
    runs = [list(run) for _key, run in groupby(quarters, lambda x: (x.window, x.gross))]
    return [(notation.clock_span(x[0].starts_at, x[-1].starts_at + QUARTER), x[0]) for x in runs]
