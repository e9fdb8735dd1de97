"""Carrying out the steps that are due: each gives an invoice, and moves its year on."""

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal

from msgspec.structs import replace

from apps.billing.cycle import instalments
from apps.billing.cycle.account import ContractAccount, Measured, Year
from apps.billing.cycle.drafts import Draft, Kind, OldCharges, Rules
from apps.billing.cycle.schedule import Action, BillingStep
from apps.billing.rating.lines import Line, Rating, combined_vat, difference, vat_on
from apps.billing.rating.rate import rate
from apps.billing.rating.terms import CannotRate, version_of
from kestrel.core.periods import DAY, Period, add_months

# The spans of one account, in order: each with its sums, or with why it has none.
Usage = Mapping[Period, Measured | CannotRate]


class ProvisionalTaxRow(CannotRate):
    pass


class OldExtraCharge(CannotRate):
    pass


class Drafter:
    """Changes the account as it goes. A step that is held changes nothing."""

    def __init__(self, account: ContractAccount, usage: Usage, rules: Rules) -> None:
        self.account, self.usage, self.rules = account, usage, rules
        self.drafts: list[Draft] = []
        self.holds: list[CannotRate] = []
        self._forecasts: dict[Period, Rating] = {}

    def take(self, steps: Sequence[BillingStep]) -> None:
        """A held correction holds its own year, and a held settlement the later ones too."""
        held_years: set[Period] = set()
        settling = True
        for step in steps:
            try:
                if step.action == Action.INSTALMENT:
                    self._instalment(step)
                elif step.action == Action.CORRECT:
                    self._correct(step)
                elif settling and step.year not in held_years:
                    self._settle(step)
                else:
                    settling = False
            except CannotRate as hold:
                self.holds.append(hold)
                held_years.add(step.year)
                settling = settling and step.action == Action.CORRECT

    def _correct(self, step: BillingStep) -> None:
        year = self.account.year(step.year.start)
        terms = self.account.terms
        if year.terms_version == version_of(terms) and all(
            self.usage.get(each.period) is each for each in year.measured
        ):
            return
        rating, measured = self._rate(year, step.period.end)
        lines = difference(rating.lines, year.charged)
        if not lines:
            year.charge(rating.lines, measured, terms)
            return
        total = Rating(lines).total
        if abs(total) < self.rules.threshold:
            return
        _refuse_provisional(rating)
        if total > 0 and self._is_old(year, measured):
            if self.rules.old_charges == OldCharges.WAIT:
                raise OldExtraCharge(
                    f"An extra charge of {total} for {step.period} concerns days over two years"
                    " ago, and waits for staff to charge or waive it."
                )
            if self.rules.old_charges == OldCharges.WAIVE:
                year.uninvoiced = difference(year.uninvoiced, [-line for line in lines])
                year.charge(rating.lines, measured, terms)
                return
        year.charge(rating.lines, measured, terms)
        self._draft(Kind.CORRECTION, year, step.period, lines, measured=measured)

    def _settle(self, step: BillingStep) -> None:
        assert step.rated_until
        year = self.account.year(step.year.start)
        rating, measured = self._rate(year, step.rated_until)
        _refuse_provisional(rating)
        lines = [_within(line, step.period) for line in difference(rating.lines, year.charged)]
        closing = self.account.closing if step.action == Action.CLOSE else None
        if closing:
            self._take_back_later_years(year)
            lines += closing.extra_lines
        kind = Kind.FINAL if closing and closing.is_final else Kind.SETTLEMENT
        draft = self._draft(kind, year, step.period, lines, measured=measured)
        if closing:
            self._take_back(year, draft, step.rated_until)
            year.closed_on, draft.closes = step.rated_until, True
        draft.days = year.freed
        if year.billed_until < step.rated_until:
            draft.days.append(Period(year.billed_until, step.rated_until))
        year.bill(draft.days)
        year.charge(rating.lines, measured, self.account.terms)

        # An instalment for later days waits for their settlement, unless there will be none.
        until = date.max if step.rated_until == self.account.ends_on else step.rated_until
        draft.deducted = [each for each in year.undeducted if each.period.start < until]
        year.undeducted = [each for each in year.undeducted if each.period.start >= until]
        if draft.deducted:
            draft.lines += [-line for line in instalments.lines_of(draft.deducted)]
            returned = [-vat for vat in instalments.vat_of(draft.deducted)]
            draft.vat = combined_vat([*draft.vat, *returned])
        if until == step.year.end and not any(
            map(self.account.is_monthly_on, [until - DAY, until])
        ):
            draft.overruled = self._propose(year, step.year)
            draft.next_instalment = self.account.instalment

    def _instalment(self, step: BillingStep) -> None:
        year = self.account.year(step.year.start)
        year.instalments_until = step.period.end
        if amount := self.account.instalment:
            paid = [instalments.split(self.account, amount, step.period, self._forecast(step.year))]
            year.undeducted = year.undeducted + paid
            draft = self._draft(Kind.INSTALMENT, year, step.period, instalments.lines_of(paid))
            draft.vat, draft.next_instalment = instalments.vat_of(paid), amount

    def _propose(self, year: Year, period: Period) -> Decimal | None:
        """Once a year: a settlement that is made again leaves the amount alone.

        An amount that was chosen in the year's last month or later was meant for the coming year,
        and stands while it is within the limits. Where it does not, it is returned.
        """
        account, present = self.account, self.account.instalment
        if present is None or year.has_proposed:
            return None
        coming, year.has_proposed = account.year_of(period.end), True
        self._forecasts.pop(coming, None)
        proposed = instalments.proposed(self._forecast(coming))
        least, most = instalments.limits(proposed)
        is_chosen = (account.instalment_chosen_on or date.min) >= account.months_of(period)[
            -1
        ].start
        if is_chosen and least <= present <= most:
            return None
        account.instalment, account.instalment_chosen_on = proposed, None
        return present if is_chosen else None

    def _forecast(self, year: Period) -> Rating:
        if year not in self._forecasts:
            self._forecasts[year] = instalments.forecast_of(self.account, year)
        return self._forecasts[year]

    def _take_back_later_years(self, last: Year) -> None:
        """The contract turns out to have ended before years that were billed already."""
        for start, year in sorted(self.account.years.items()):
            if start <= last.starts_on:
                continue
            lines = difference(year.uninvoiced, year.charged)
            if year.billed or lines:
                period = Period(start, max([year.billed_until, *(x.ends_on for x in lines)]))
                self._take_back(year, self._draft(Kind.CORRECTION, year, period, lines), start)
                year.charge(year.uninvoiced, [], self.account.terms)
            last.undeducted, year.undeducted = last.undeducted + year.undeducted, []

    def _take_back(self, year: Year, draft: Draft, end: date) -> None:
        if year.billed_until > end:
            draft.takes_back = Period(end, year.billed_until)
            year.free(draft.takes_back)

    def _rate(self, year: Year, until: date) -> tuple[Rating, list[Measured]]:
        open_year(self.account, self.usage, year)
        return rate_year(self.account, self.usage, year, until)

    def _is_old(self, year: Year, measured: Sequence[Measured]) -> bool:
        """Readings date a change to its month; a price, fee or tax to the start of its part."""
        limit = add_months(self.rules.today, -24)
        before = {each.period: each.sums for each in year.measured}
        changed = [each.period.start for each in measured if each.sums != before.get(each.period)]
        as_billed = {each.period: before.get(each.period, each.sums) for each in measured}
        if year.starts_on < limit and all(day >= limit for day in changed):
            period = Period(year.starts_on, year.billed_until)
            repriced = difference(rate(self.account.terms, period, as_billed).lines, year.charged)
            changed = [line.starts_on for line in repriced]
        return any(day < limit for day in changed)

    def _draft(
        self,
        kind: Kind,
        year: Year,
        period: Period,
        lines: list[Line],
        measured: Sequence[Measured] = (),
    ) -> Draft:
        draft = Draft(
            kind=kind,
            year_starts_on=year.starts_on,
            period=period,
            lines=lines,
            vat=combined_vat(vat_on(lines)),
            measured=list(measured),
        )
        self.drafts.append(draft)
        return draft


def rate_year(
    account: ContractAccount, usage: Usage, year: Year, until: date
) -> tuple[Rating, list[Measured]]:
    period = Period(year.starts_on, until)
    measured = []
    for days, found in usage.items():
        if period.start <= days.start < until:
            if isinstance(found, CannotRate):
                raise found
            measured.append(found)
    return rate(account.terms, period, {each.period: each.sums for each in measured}), measured


def open_year(account: ContractAccount, usage: Usage, year: Year) -> None:
    """Counts the days that were settled before a takeover as charged, once."""
    if year.awaits_opening and year.taken_over_on:
        opening, measured = rate_year(account, usage, year, year.taken_over_on)
        year.charge(opening.lines, measured, account.terms)
        year.uninvoiced, year.awaits_opening = opening.lines, False


def provisional_hold(rating: Rating) -> ProvisionalTaxRow | None:
    if not rating.warnings:
        return None
    return ProvisionalTaxRow(f"{' '.join(rating.warnings)} Staff must confirm it first.")


def _refuse_provisional(rating: Rating) -> None:
    if hold := provisional_hold(rating):
        raise hold


def _within(line: Line, period: Period) -> Line:
    """A line whose part reaches beyond the invoice's days shows only those days."""
    if line.starts_on < period.end < line.ends_on:
        line = replace(line, ends_on=period.end)
    if line.starts_on < period.start < line.ends_on:
        return replace(line, starts_on=period.start, part_starts_on=line.starts_on)
    return line
