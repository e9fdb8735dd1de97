"""Which connections a customer has had, for which days, and how far their usage reaches."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from django.db.models import F, OuterRef, Subquery
from django.db.models.functions import Coalesce, Least
from django.utils import timezone

from apps.billing.queries import window_masks
from apps.contracts import queries as contracts
from apps.contracts.models import Connection, Contract, Customer
from apps.portal.models import DaySummary
from apps.portal.queries.usage import Window, last_day_before
from apps.portal.sums import Mask
from kestrel.core.periods import DAY, Period


@dataclass(frozen=True)
class Supply:
    """One connection as one customer has had it. The portal shows no day outside `contracts`."""

    contracts: list[Contract]
    usage_up_to: datetime | None
    today: date

    @property
    def connection(self) -> Connection:
        return self.contracts[0].connection

    @property
    def ean(self) -> str:
        return self.connection.ean

    @property
    def contract(self) -> Contract:
        """Today's, or else the last that ran, or else the first to come."""
        begun = [each for each in self.contracts if each.starts_on <= self.today]
        return begun[-1] if begun else self.contracts[0]

    @property
    def is_current(self) -> bool:
        return self.contract.supplies_on(self.today)

    @property
    def so_far(self) -> Period:
        """From the first day up to and including today, or the last day; never empty."""
        start = self.contracts[0].starts_on
        return Period(
            start, max(min(self.contract.ends_on or date.max, self.today + DAY), start + DAY)
        )

    @property
    def latest_day(self) -> date:
        """The last day with figures, which is where a visit starts."""
        return last_day_before(self.usage_up_to) if self.usage_up_to else self.so_far.last_day

    @property
    def has_prices_by_time(self) -> bool:
        """Today or tomorrow."""
        contracts = map(self.contract_on, [self.today, self.today + DAY])
        return any(each.product.rules.needs_intervals for each in contracts if each)

    has_market_prices = has_prices_by_time  # its released name

    def contract_on(self, day: date) -> Contract | None:
        return next((each for each in self.contracts if each.supplies_on(day)), None)

    def covers(self, instant: datetime) -> bool:
        return self.contract_on(timezone.localdate(instant)) is not None

    def window(self, period: Period) -> Window:
        own_days = [days for _, days in self.days_in(period)]
        return Window(self.ean, period, own_days, self.usage_up_to)

    def rate_masks(self, period: Period) -> dict[str, Mask]:
        """The quarter-hours of each named rate, on the days of products that have windows."""
        whole = self.window(period)
        masks: dict[str, Mask] = {}
        for contract, days in self.days_in(period):
            slots = slice(whole.slot_of(days.starts_at), whole.slot_of(days.ends_at))
            for name, mask in window_masks(contract.product, days).items():
                masks.setdefault(name, np.zeros_like(whole.counted))[slots] = mask
        return masks

    def days_in(self, period: Period) -> Iterator[tuple[Contract, Period]]:
        for contract in self.contracts:
            if days := period.within(contract.starts_on, contract.ends_on):
                yield contract, days


def supplies_of(customer_id: str, *, today: date) -> list[Supply]:
    """The current ones first and then the latest, with electricity before gas."""
    by_ean: dict[str, list[Contract]] = {}
    reached: dict[str, datetime] = {}
    for contract in contracts.contracts_of(customer_id).annotate(up_to=_contract_up_to()):
        by_ean.setdefault(contract.connection_id, []).append(contract)
        if contract.up_to:
            reached[contract.connection_id] = contract.up_to
    supplies = [Supply(signed, reached.get(ean), today) for ean, signed in by_ean.items()]
    return sorted(
        supplies,
        key=lambda s: (not s.is_current, today - s.so_far.end, s.connection.commodity, s.ean),
    )


def usage_up_to(customer_ids: Collection[str], *, today: date) -> dict[str, datetime | None]:
    found = Customer.objects.filter(pk__in=customer_ids)
    return dict(found.values_list("pk", usage_up_to_annotation(today=today)))


def usage_up_to_annotation(customer: str = "pk", *, today: date) -> Subquery:
    """For a list of rows whose field of this name holds a customer.

    The oldest among their current connections, so it is null while one of those has no readings.
    For a former customer the connections that they had last count as current.
    """
    same_supply = (
        Contract.objects.filter(customer=OuterRef("customer"), connection=OuterRef("connection"))
        .annotate(reached=_contract_up_to())
        .order_by(F("reached").desc(nulls_last=True))
    )
    return Subquery(
        Contract.objects.filter(customer=OuterRef(customer), starts_on__lte=today)
        .annotate(up_to=Subquery(same_supply.values("reached")[:1]))
        .order_by(Least("ends_on", today + DAY).desc(), F("up_to").asc(nulls_first=True))
        .values("up_to")[:1]
    )


def _contract_up_to() -> Subquery:
    days = DaySummary.objects.filter(
        ean=OuterRef("connection"),
        day__gte=OuterRef("starts_on"),
        day__lt=Coalesce(OuterRef("ends_on"), date.max),
        measured_until__isnull=False,
    )
    return Subquery(days.order_by("-day").values("measured_until")[:1])
