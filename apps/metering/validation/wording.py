"""Amounts and times as staff read them."""

from apps.metering.amounts import unit_of
from apps.metering.queries.sites import Site
from apps.metering.store import grid
from kestrel.core.notation import in_units, short_moment


def amount(thousandths: int, site: Site) -> str:
    return f"{in_units(thousandths)} {unit_of(site.commodity)}"


def moment(slot: int) -> str:
    return short_moment(grid.start_of(slot))
