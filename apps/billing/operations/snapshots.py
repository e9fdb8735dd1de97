"""Copying into an invoice all that it states."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import lru_cache

from apps.billing.cycle.account import Measured
from apps.billing.cycle.drafts import Draft, Kind
from apps.billing.fuel_mix.queries import labels
from apps.billing.models import Supplier
from apps.billing.models.statement import (
    Basis,
    Deduction,
    DirectDebit,
    EstimatedSplit,
    Issuer,
    Netted,
    Party,
    Register,
    SharedDays,
    Statement,
    UsagePoint,
    Volumes,
    WindowVolume,
    Working,
)
from apps.billing.queries.mandates import valid_mandates
from apps.billing.queries.measuring import hull
from apps.billing.queries.plans import BillingPlan
from apps.billing.rating.lines import ZERO
from apps.billing.rating.parts import parts_of
from apps.billing.rating.pricings import pricing_of
from apps.billing.rating.rate import usage_in
from apps.billing.rating.sums import added
from apps.billing.rating.terms import Terms, in_force
from apps.billing.rating.windows import names_of
from apps.metering.queries import registers_near, spread_across
from kestrel.core.notation import in_units
from kestrel.core.periods import Period, midnight
from kestrel.core.sql import one_of

_midnight = lru_cache(maxsize=4096)(midnight)


class Snapshots:
    """Reads what these plans' invoices state, in a fixed number of queries."""

    def __init__(
        self,
        supplier: Supplier,
        plans: Sequence[BillingPlan],
        *,
        due_on: date,
        today: date | None = None,
    ) -> None:
        self._issuer = Issuer(
            name=supplier.name,
            address=supplier.address_lines,
            vat_id=supplier.vat_id,
            email=supplier.email,
            phone=supplier.phone,
            website=supplier.website,
            chamber_of_commerce=supplier.chamber_of_commerce,
            iban=supplier.iban,
            bic=supplier.bic,
            creditor_id=supplier.creditor_id,
        )
        customers = {plan.contract.customer_id for plan in plans if plan.drafts}
        mandates = valid_mandates(due_on).filter(customer__in=one_of(customers))
        self._mandates = {x.customer_id: x for x in mandates} if supplier.creditor_id else {}
        products = {plan.contract.product for plan in plans if plan.drafts}
        self._fuel_mix = labels(products, today=today or due_on)
        self._registers = registers_near(
            [key for plan in plans for d in plan.drafts if d.measured for key in _bounds(plan, d)]
        )
        self._spread = spread_across(
            {key for plan in plans for d in plan.drafts if d.measured for key in _cuts(plan, d)}
        )

    def statement(self, plan: BillingPlan, draft: Draft) -> Statement:
        contract, terms = plan.contract, plan.account.terms
        customer, connection = contract.customer, contract.connection
        mandate, address = self._mandates.get(customer.pk), connection.address_lines
        own = [each for each in draft.measured if each.period.start in draft.period]
        opening, closing = map(self._read, _bounds(plan, draft)) if own else ((), ())
        by_day, mix = _by_day(plan, own), self._fuel_mix.get(contract.product_id)
        return Statement(
            supplier=self._issuer,
            customer=Party(
                name=customer.name,
                address=customer.address_lines or address,
                vat_id=customer.vat_id,
                chamber_of_commerce=customer.chamber_of_commerce,
            ),
            buyer_reference=customer.buyer_reference,
            purchase_order=customer.purchase_order,
            direct_debit=DirectDebit(mandate.iban, mandate.reference) if mandate else None,
            ean=connection.ean,
            address=address,
            grid_operator=connection.grid_operator,
            commodity=connection.commodity,
            product=contract.product.name,
            pricing=contract.product.pricing,
            invoicing=contract.invoicing_on(draft.period.start),
            fixed_until=contract.fixed_until,
            volumes=_volumes(plan.account.terms, own) if own else None,
            netted=_netted(plan.account.terms, draft.measured),
            opening=opening,
            closing=closing,
            chart_by="day" if by_day else "month",
            chart=by_day or _by_month(draft.measured),
            deducted=_deduction(draft),
            next_instalment=draft.next_instalment,
            estimated_splits=self._estimated_splits(plan, draft),
            taken_back=draft.takes_back,
            fuel_mix=mix if mix and _is_bill_of_the_year(plan, draft) else (),
            shared=_shared(plan.account.terms, own),
            windows=_by_window(terms, own) if own and terms.windows else (),
            workings=tuple(_workings(terms, own)) if own and terms.windows else (),
        )

    def _estimated_splits(self, plan: BillingPlan, draft: Draft) -> tuple[EstimatedSplit, ...]:
        cuts = sorted(self._spread.keys() & _cuts(plan, draft)) if self._spread else ()
        return tuple(EstimatedSplit(day, *self._spread[ean, day]) for ean, day in cuts)

    def _read(self, key: tuple[str, datetime]) -> tuple[Register, ...]:
        return tuple(
            Register(
                direction=each.direction,
                meter=each.meter,
                read_at=each.read_at,
                total=each.total,
                normal=each.normal,
                off_peak=each.off_peak,
            )
            for each in self._registers[key]
        )


def basis_of(terms: Terms, draft: Draft) -> Basis:
    if draft.kind == Kind.INSTALMENT:
        return Basis()
    pricing, spans = pricing_of(terms), []
    if draft.measured:
        parts = parts_of(terms, Period(draft.year_starts_on, draft.measured[-1].period.end))
        spans = [pricing.span(part, part.period) for part in parts]
    return Basis(
        measured=tuple(draft.measured),
        deducted=tuple(draft.deducted),
        off_peak_from=terms.off_peak_from if pricing.has_off_peak else None,
        gas_factors=terms.gas_factors,
        floors=tuple((span.period, *span.floor) for span in spans if span.floor),
        closes=draft.closes,
        sharing=terms.sharing,
        windows=terms.windows,
    )


def _is_bill_of_the_year(plan: BillingPlan, draft: Draft) -> bool:
    """Of monthly invoices, it is the one that ends a settlement year."""
    account, days = plan.account, draft.period
    if draft.kind not in (Kind.SETTLEMENT, Kind.FINAL):
        return False
    is_last = draft.closes or days.end == account.year_of(days.start).end
    return is_last or not account.is_monthly_on(days.start)


def _bounds(plan: BillingPlan, draft: Draft) -> list[tuple[str, datetime]]:
    ean = plan.contract.connection_id
    return [(ean, _midnight(draft.period.start)), (ean, _midnight(draft.period.end))]


def _cuts(plan: BillingPlan, draft: Draft) -> set[tuple[str, date]]:
    """The days within the invoice on which a year, a price, a fee or a tax row begins."""
    parts = parts_of(plan.account.terms, draft.period) if draft.measured else ()
    return {(plan.contract.connection_id, part.period.start) for part in parts[1:]}


def _volumes(terms: Terms, measured: Sequence[Measured]) -> Volumes:
    sums, dual = added([each.sums for each in measured]), pricing_of(terms).has_off_peak
    factors = [terms.factor_on(each.period.start) for each in measured if terms.gas_factors]
    return Volumes(
        imported=in_units(sums.metered[0]),
        exported=in_units(sums.metered[1]),
        imported_off_peak=in_units(sums.imported_off_peak) if dual else None,
        exported_off_peak=in_units(sums.exported_off_peak) if dual else None,
        imported_estimated=in_units(sum(each.estimated[0] for each in measured)),
        exported_estimated=in_units(sum(each.estimated[1] for each in measured)),
        factors=tuple(dict.fromkeys(factors)),
        taken=in_units(sums.import_shared or None),
        given=in_units(sums.export_shared or None),
    )


def _shared(terms: Terms, measured: Sequence[Measured]) -> tuple[SharedDays, ...]:
    found: list[SharedDays] = []
    for each in measured if terms.sharing else ():
        if member := terms.sharing_on(each.period.start):
            days, same = each.period, (member.name, member.share, each.period.start)
            if found and (found[-1].group, found[-1].share, found[-1].period.end) == same:
                days = Period(found.pop().period.start, days.end)
            found.append(SharedDays(days, member.name, member.share))
    return tuple(found)


def _by_window(terms: Terms, measured: Sequence[Measured]) -> tuple[WindowVolume, ...]:
    sums = added([each.sums for each in measured])
    sides = [
        map(in_units, [*sums.windows[side::2], total - sum(sums.windows[side::2])])
        for side, total in enumerate([sums.imported, sums.exported])
    ]
    return tuple(map(WindowVolume, names_of(terms.windows), [*terms.windows, None], *sides))


def _workings(terms: Terms, measured: Sequence[Measured]) -> Iterator[Working]:
    usage = {each.period: each.sums for each in measured}
    for part in parts_of(terms, hull(usage)):
        for rate, quantity in pricing_of(terms).workings(usage_in(part, usage)):
            if quantity:
                yield Working(rate.type.kind, part.period, rate.name, quantity, rate.price)


def _netted(terms: Terms, measured: Sequence[Measured]) -> Netted | None:
    if not any(each.sums.exported for each in measured):
        return None
    spans = [x for x in measured if (tax := in_force(terms.taxes, x.period.start)) and tax.netting]
    if not spans:
        return None
    sums, days = added([each.sums for each in spans]), hull([each.period for each in spans])
    volume = in_units(min(sums.imported, sums.exported))
    return Netted(days, volume, has_ended=days.end < measured[-1].period.end)


def _deduction(draft: Draft) -> Deduction | None:
    if not draft.deducted:
        return None
    count = sum(each.count for each in draft.deducted)
    return Deduction(count, sum((each.total for each in draft.deducted), ZERO))


@lru_cache(maxsize=1024)
def _days(period: Period) -> tuple[date, ...]:
    return tuple(period)


def _by_day(plan: BillingPlan, measured: Sequence[Measured]) -> tuple[UsagePoint, ...]:
    """For an invoice of a month or less, whose intervals have just been read."""
    points: list[UsagePoint] = []
    for each in measured:
        daily = plan.sums[each.period].daily
        if daily is None or len(points) + each.period.days > 31:
            return ()
        points += map(UsagePoint, _days(each.period), *daily)
    return tuple(points)


def _by_month(measured: Sequence[Measured]) -> tuple[UsagePoint, ...]:
    months: dict[Period, list[Measured]] = {}
    for each in measured:
        months.setdefault(Period.month_of(each.period.start), []).append(each)
    return tuple(
        UsagePoint(spans[0].period.start, *added(each.sums for each in spans).metered)
        for spans in months.values()
    )
