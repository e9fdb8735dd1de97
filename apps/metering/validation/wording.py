"""Amounts and times as staff read them."""

from django.utils import timezone

from apps.metering.amounts import unit_of
from apps.metering.queries.sites import Site
from apps.metering.store import grid
from kestrel.core.notation import in_units


def amount(thousandths: int, site: Site) -> str:
    return f"{in_units(thousandths)} {unit_of(site.commodity)}"


def moment(slot: int) -> str:
    return f"{timezone.localtime(grid.start_of(slot)):%Y-%m-%d %H:%M}"
