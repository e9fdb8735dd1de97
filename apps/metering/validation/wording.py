"""Amounts and times as staff read them."""

from decimal import Decimal

from django.utils import timezone

from apps.metering import grid
from apps.metering.queries.sites import Site


def amount(thousandths: int, site: Site) -> str:
    return f"{Decimal(thousandths).scaleb(-3)} {site.unit}"


def moment(slot: int) -> str:
    return f"{timezone.localtime(grid.start_of(slot)):%Y-%m-%d %H:%M}"
