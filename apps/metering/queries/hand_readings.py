"""What a reading that a person types would mean, before it is stored."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.contracts.models import Contract
from apps.metering.models import CustomerReading, Meter, RegisterReading
from apps.metering.queries.registers import counted_readings
from apps.metering.queries.series import read_usage
from apps.metering.queries.sites import Site, expected_per_year, sites_of
from apps.metering.registers.advances import Reading
from apps.metering.schemas import Registers, Shown, Source
from apps.metering.store import grid
from apps.metering.store.channels import Direction, channel_of
from apps.metering.store.codes import Quality
from apps.metering.validation import plausibility, screening
from apps.metering.validation.plausibility import Remark, Use, Verdict
from kestrel.core.periods import DAY, Period, midnight
from kestrel.core.refusals import Refusal

# The connection's own past is the measure once it holds this share of a year's use.
ENOUGH_HISTORY = 0.15
HOUSEHOLD_DIGITS = 6
# People leave out the decimals.
SAME_WITHIN = 1000


class ReadingRefused(Refusal):
    pass


@dataclass(frozen=True, kw_only=True)
class Assessment:
    reading: Registers  # with its meter filled in
    verdict: Verdict
    remarks: list[str]
    uses: list[Use]  # one for each direction that can be compared, and may be shown
    is_known: bool  # the same values are stored for that instant
    replaces: list[CustomerReading] = field(default_factory=list)


@dataclass(frozen=True)
class Occupancy:
    """A customer's days at a connection. A reading on the first or the last midnight is theirs."""

    contracts: Sequence[Contract]

    @classmethod
    def of(cls, contract: Contract) -> "Occupancy":
        own = Contract.of_any_status.filter(
            customer=contract.customer_id,
            connection=contract.connection_id,
            status__in=[Contract.Status.SIGNED, Contract.Status.RESERVED],
        )
        return cls(list(own.order_by("starts_on")))

    def __contains__(self, at: datetime) -> bool:
        return any(
            midnight(each.starts_on) <= at and (not each.ends_on or at <= midnight(each.ends_on))
            for each in self.contracts
        )

    def readings(self) -> QuerySet[CustomerReading]:
        """Those that they sent, newest first."""
        return CustomerReading.objects.filter(contract__in=self.contracts).order_by("-pk")


def assess_reading(
    reading: Registers,
    *,
    now: datetime,
    occupancy: Occupancy | None = None,
    without: Sequence[datetime] = (),
    is_last: bool = False,
) -> Assessment:
    """Refuses what is impossible. Staff see all; a customer only what lies in their `occupancy`.

    The readings that customers sent for the instants in `without` are taken to be gone. With
    `is_last` the meter is taken out, so later readings are no concern.
    """
    screening.check_registers(reading, now)
    shown = reading.by_direction()
    site = sites_of([reading.ean]).get(reading.ean) or Site(reading.commodity)
    if site.commodity != reading.commodity:
        raise screening.WrongUnit(f"{reading.ean} measures {site.commodity}.")
    sides = {each: _Neighbours(reading, each, site, occupancy, without) for each in shown}

    for side in sides.values():
        side.after = None if is_last else side.after

    def judge(values: Mapping[Direction, Shown]) -> list[Remark]:
        return [remark for each, side in sides.items() for remark in side.remarks(values[each])]

    def lopsided(values: Mapping[Direction, Shown]) -> bool:
        uses = [use for each, side in sides.items() for use in side.uses(values[each])]
        return any(use.is_lopsided for use in uses if use.direction == Direction.IMPORT)

    remarks = judge(shown)
    for swapped, question in _swaps(shown):
        if (remarks or lopsided(shown)) and not judge(swapped) and not lopsided(swapped):
            remarks.append((Verdict.UNUSUAL, question))
            break
    verdict = max((each for each, _text in remarks), default=Verdict.USUAL)
    texts = list(dict.fromkeys(text for _verdict, text in remarks))
    nearest = [use for each, side in sides.items() for use in side.uses(shown[each])[:1]]
    uses = [use for use in nearest if not use.is_private and min(use.parts) >= 0]
    if verdict == Verdict.IMPOSSIBLE:
        implied = uses if len(uses) == len(nearest) else []
        raise ReadingRefused(" ".join([*map(str, implied), *texts]))
    return Assessment(
        reading=next(iter(sides.values())).on_its_meter(),
        verdict=verdict,
        remarks=texts,
        uses=uses,
        is_known=all(side.is_known(shown[each]) for each, side in sides.items()),
    )


def assess_customer_reading(
    contract: Contract,
    registers: Mapping[str, Decimal],
    *,
    read_on: date,
    replaces_last: bool = False,
    now: datetime,
) -> Assessment:
    """It counts from the start of its day, and replaces the customer's own of the same day."""
    ean, occupancy, read_at = contract.connection_id, Occupancy.of(contract), midnight(read_on)
    today = timezone.localdate(now)
    if read_at not in occupancy or read_on > today:
        raise ReadingRefused(_("Choose a day of your contract that is not in the future."))
    replaces = [
        each
        for place, each in enumerate(
            occupancy.readings().filter(status__in=CustomerReading.STANDING)
        )
        if each.day == read_on or (replaces_last and not place)
    ]
    without = [each.read_at for each in replaces if not each.is_waiting]
    if read_on == today and today not in (contract.starts_on, contract.ends_on):
        others = _stored(channel_of(ean, Direction.IMPORT), without)
        read_at = now if others.filter(read_at__gte=read_at).exists() else read_at
    values: Mapping[str, Any] = registers
    reading = Registers(ean=ean, read_at=read_at, **values)
    assessment = assess_reading(reading, now=now, occupancy=occupancy, without=without)
    return replace(assessment, replaces=replaces)


def assess_waiting_reading(sent: CustomerReading, *, now: datetime) -> Assessment:
    reading = Registers(ean=sent.contract.connection_id, read_at=sent.read_at, **sent.values)
    return assess_reading(reading, now=now)


def waiting_readings() -> QuerySet[CustomerReading]:
    return CustomerReading.objects.filter(status=CustomerReading.Status.WAITING)


def _swaps(shown: Mapping[Direction, Shown]) -> Iterator[tuple[dict[Direction, Shown], str]]:
    turned = {
        direction: Shown(each.total, each.off_peak, each.normal)
        for direction, each in shown.items()
        if None not in each
    }
    question = _("It would fit with normal and off-peak the other way round. Did you swap them?")
    for direction, each in turned.items():
        yield {**shown, direction: each}, question
    if len(turned) == 2:
        yield turned, question
    if len(shown) == 2:
        question = _("It would fit with used and fed in the other way round. Did you swap them?")
        yield dict(zip(shown, reversed(list(shown.values())), strict=True)), question


def _stored(channel: int, without: Sequence[datetime]) -> QuerySet[RegisterReading]:
    counted = counted_readings(channel).select_related("meter")
    return counted.exclude(source=Source.CUSTOMER, read_at__in=without)


class _Neighbours:
    """What is stored round a new reading, in one direction."""

    def __init__(
        self,
        reading: Registers,
        direction: Direction,
        site: Site,
        occupancy: Occupancy | None,
        without: Sequence[datetime],
    ) -> None:
        self.reading, self.direction, self.site = reading, direction, site
        self.occupancy, at = occupancy, reading.read_at
        stored = _stored(channel_of(reading.ean, direction), without)
        same = stored.filter(read_at=at)
        self.before, self.after = (
            stored.filter(read_at__lt=at).last(),
            stored.filter(read_at__gt=at).first(),
        )
        self.same = same.filter(meter__serial=reading.meter).first() if reading.meter else None
        self.same = self.same or same.last()
        # A reading without a serial number is of the meter before it.
        named = stored.filter(read_at__lt=at).exclude(meter__serial="").last()
        known = [each.meter for each in (self.same, named, self.before) if each]
        self.meter = next((each for each in known if each.serial), known[0] if known else Meter())
        self.is_other_meter = bool(self.meter.serial) and reading.meter not in (
            "",
            self.meter.serial,
        )
        if self.is_other_meter or self.meter.installed_at == at:
            self.before = None
        if self.is_other_meter or (self.after and not self._follows(self.after)):
            self.after = None
        self.per_year = self._per_year()

    def on_its_meter(self) -> Registers:
        if self.is_other_meter:
            return self.reading
        serial = self.same.meter.serial if self.same else self.reading.meter or self.meter.serial
        meter = self.meter
        return replace(self.reading, meter=serial, multiplier=meter.multiplier, digits=meter.digits)

    def is_known(self, shown: Shown) -> bool:
        if not self.same:
            return False
        pairs = [(shown.total, self.same.total)]
        if None not in shown and self.same.normal is not None:
            pairs = [
                (shown.normal or 0, self.same.normal),
                (shown.off_peak or 0, self.same.off_peak or 0),
            ]
        return all(abs(new - old) < SAME_WITHIN for new, old in pairs)

    def uses(self, shown: Shown) -> list[Use]:
        """Up to the new reading, and from it."""
        new, found = self._on_meter(self.reading.read_at, shown), []
        for other in filter(None, (self.before, self.after)):
            old = self._on_meter(other.read_at, Shown(other.total, other.normal, other.off_peak))
            pair = (old, new) if other is self.before else (new, old)
            is_private = self.occupancy is not None and other.read_at not in self.occupancy
            found.append(Use(self.site, self.direction, *pair, self.per_year, is_private))
        return [use for use in found if use.parts]

    def remarks(self, shown: Shown) -> Iterator[Remark]:
        if self.is_other_meter:
            text = _("The meter before it is %(serial)s. For a new meter, use Exchange meter.")
            yield Verdict.UNUSUAL, text % {"serial": self.meter.serial}
            return
        uses = self.uses(shown)
        digits = self.meter.digits or (
            HOUSEHOLD_DIGITS if self.site.residential and not uses else 9
        )
        highest = max(shown.normal or 0, shown.off_peak or 0) or shown.total
        if highest >= 10**digits * 1000:
            yield Verdict.IMPOSSIBLE, _("That has more digits than the meter shows.")
            return
        if self.occupancy and self.same and not self.is_known(shown):
            yield Verdict.DOUBTFUL, _("We have a different reading for that day.")
        if self.before and not uses:
            yield Verdict.UNUSUAL, _("A register is missing, so the use up to here stays unknown.")
        for use in uses:
            yield from plausibility.remarks_on(
                use, looks_back=use.second.read_at == self.reading.read_at
            )

    def _follows(self, later: RegisterReading) -> bool:
        """Whether it counts on from the new reading."""
        serials = {later.meter.serial, self.reading.meter or self.meter.serial} - {""}
        return len(serials) < 2 and not later.restarts and later.meter.installed_at != later.read_at

    def _on_meter(self, at: datetime, shown: Shown) -> Reading:
        return Reading(0, "", self.meter.multiplier, self.meter.digits, at, *shown)

    def _per_year(self) -> int:
        """By the year before the last reading, or else as the connection states it."""
        ean = self.reading.ean
        until = timezone.localdate((self.before or self.reading).read_at)
        since = self.occupancy.contracts[0].starts_on if self.occupancy else grid.CALENDAR.start
        if year := Period(until - 365 * DAY, until).within(since, None):
            usage = read_usage([ean], year)
            series = usage.imports if self.direction == Direction.IMPORT else usage.exports
            known = (series.qualities[0] > Quality.ESTIMATED) & ~series.held[0]
            slots = grid.slots_of(year).start + np.flatnonzero(known)
            share = plausibility.share_of_year(self.site, self.direction, slots)
            if share >= ENOUGH_HISTORY:
                return round(int(series.values[0, known].sum(dtype=np.int64)) / share)
        return expected_per_year({ean}).get(channel_of(ean, self.direction), 0)
