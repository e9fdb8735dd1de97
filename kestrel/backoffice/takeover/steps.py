"""What each table does, many rows at a time, through the operations of the app that owns them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from typing import Any

from django.db.models import Q
from django.utils import timezone

from apps.billing import operations as billing
from apps.billing.collection import operations as collection
from apps.billing.fuel_mix import operations as fuel_mix
from apps.billing.fuel_mix.schemas import FuelMixForm
from apps.billing.sharing import operations as sharing
from apps.contracts import operations as contracts
from apps.contracts.models import Contract
from apps.contracts.queries import NoSuchContract
from apps.contracts.queries import contracts as signed_contracts
from apps.contracts.schemas import ConnectionForm, ContractIn, CustomerIn, ExtraForm
from apps.metering import queries as metering
from kestrel.backoffice.takeover import known, layouts, rows
from kestrel.backoffice.takeover.known import Known
from kestrel.backoffice.takeover.outcome import Outcome
from kestrel.core.periods import midnight
from kestrel.core.tables import Layout, Row

Gain = tuple[ContractIn, billing.TakenOverYear | None]


@dataclass(frozen=True)
class Step:
    layout: Layout
    read: Callable[[Row], Any]
    store: Callable[[Sequence[Any]], None]
    known: Known


@dataclass(frozen=True)
class Steps:
    outcome: Outcome
    now: datetime
    has_readings: bool = True

    @property
    def today(self) -> date:
        return timezone.localdate(self.now)

    def before_readings(self) -> list[Step]:
        """In order. Losses go first, so that a gain can follow one on its connection."""
        return [
            Step(layouts.LOSSES, rows.loss, self._end_contracts, known.LOSSES),
            Step(layouts.CUSTOMERS, rows.customer, self._add_customers, known.CUSTOMERS),
            Step(layouts.CONNECTIONS, rows.connection, self._add_connections, known.CONNECTIONS),
        ]

    def after_readings(self) -> list[Step]:
        """A contract's year so far is rated on the readings that came with it."""
        return [
            Step(
                layouts.CONTRACTS,
                partial(rows.contract, today=self.today),
                self._add_contracts,
                known.CONTRACTS,
            ),
            Step(layouts.EXTRAS, rows.extra, self._add_extras, known.EXTRAS),
            Step(layouts.OPEN_ITEMS, rows.open_item, self._add_open_items, known.OPEN_ITEMS),
            Step(layouts.SHARES, rows.share, self._add_shares, known.SHARES),
            Step(layouts.FUEL_MIXES, rows.fuel_mix, self._add_fuel_mixes, known.FUEL_MIXES),
        ]

    def _end_contracts(self, losses: Sequence[rows.Loss]) -> None:
        for loss in losses:
            contract_id = _contract_of(loss)
            contracts.end_as_the_market_says(
                contract_id, on=loss.ends_on, reason=loss.reason, now=self.now
            )
        self.outcome.count(losses=len(losses))

    def _add_customers(self, forms: Sequence[CustomerIn]) -> None:
        contracts.add_customers(forms, now=self.now)
        mandates = sum(bool(form.mandate_signed_on) for form in forms)
        self.outcome.count(customers=len(forms), mandates=mandates)

    def _add_connections(self, forms: Sequence[ConnectionForm]) -> None:
        contracts.add_connections(forms)
        self.outcome.count(connections=len(forms))

    def _add_contracts(self, gains: Sequence[Gain]) -> None:
        forms, years = [form for form, _ in gains], [year for _, year in gains if year]
        taken_over = {year.contract_id for year in years}
        added = contracts.add_contracts(forms, now=self.now, taken_over=taken_over)
        signed = {each.pk: each for each in added}
        billing.take_over_years(years)
        contracts.note_taken_over({year.contract_id: year.taken_over_on for year in years})
        self.outcome.lacking_readings += _lacking_readings(signed, years, today=self.today)
        self.outcome.count(
            contracts=len(forms),
            monthly_instalments=sum(form.instalment or 0 for form in forms),
            years_taken_over=len(years),
            instalments_invoiced=sum(year.instalments_total for year in years),
        )

    def _add_shares(self, shares: Sequence[sharing.TakenOverShare]) -> None:
        sharing.take_over_shares(shares, today=self.today, has_readings=self.has_readings)
        self.outcome.count(shares=len(shares))

    def _add_extras(self, extras: Sequence[tuple[str, ExtraForm]]) -> None:
        for contract_id, form in extras:
            contract = contracts.lock_contract(contract_id)
            contracts.add_extras(contract, [form], contracts.Notice(today=self.today))
        billing.rate_openings_again({contract_id for contract_id, _ in extras})
        self.outcome.count(extras=len(extras))

    def _add_fuel_mixes(self, forms: Sequence[FuelMixForm]) -> None:
        fuel_mix.set_mixes(forms, today=self.today)
        self.outcome.count(fuel_mixes=len(forms))

    def _add_open_items(self, items: Sequence[collection.TakenOverItem]) -> None:
        collection.take_over_items(items, today=self.today)
        self.outcome.count(open_items=len(items), open_amount=sum(item.amount for item in items))


def _lacking_readings(
    signed: Mapping[str, Contract], years: Sequence[billing.TakenOverYear], *, today: date
) -> Iterator[str]:
    """The contracts whose readings do not reach from their year's start to the takeover."""
    extents = metering.extents([signed[year.contract_id].connection_id for year in years])
    for year in years:
        contract = signed[year.contract_id]
        start = contract.anniversary_by(year.settled_until)
        end = min(year.taken_over_on, contract.ends_on or today, today)
        extent = extents.get((contract.connection_id, metering.Direction.IMPORT))
        covered = extent and extent.starts_at <= midnight(start) and midnight(end) <= extent.ends_at
        if start < end and not covered:
            yield contract.pk


def _contract_of(loss: rows.Loss) -> str:
    """The market names a connection; its contract is the one that ran the day before."""
    if not loss.ean:
        return loss.contract_id
    running = signed_contracts().filter(
        Q(ends_on=None) | Q(ends_on__gte=loss.ends_on),
        connection=loss.ean,
        starts_on__lt=loss.ends_on,
    )
    for contract_id in running.values_list("pk", flat=True):
        if loss.contract_id in ("", contract_id):
            return contract_id
    which = f"Contract {loss.contract_id} does not supply" if loss.contract_id else "Nobody is on"
    raise NoSuchContract(f"{which} {loss.ean} up to {loss.ends_on}.")
