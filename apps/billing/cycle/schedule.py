"""What is due on an account, in the order in which daily bill runs would have come to it."""

from collections.abc import Iterator
from datetime import date
from enum import IntEnum
from itertools import takewhile

from msgspec import Struct

from apps.billing.cycle.account import ContractAccount, Year
from kestrel.core.periods import Period


class Action(IntEnum):
    CORRECT = 1
    SETTLE = 2
    CLOSE = 3
    INSTALMENT = 4


class BillingStep(Struct, frozen=True):
    action: Action
    due_on: date
    # The whole settlement year, also where the contract ends before it does.
    year: Period
    # The days that the invoice is for.
    period: Period
    # The year is rated up to here; None for an instalment.
    rated_until: date | None = None


def steps_due(account: ContractAccount, until: date) -> list[BillingStep]:
    steps = [
        step
        for period in account.year_periods(until)
        for step in _of_year(account, period, until)
        if step.due_on <= until
    ]
    return sorted(steps, key=lambda step: (step.due_on, step.action))


def _of_year(account: ContractAccount, period: Period, until: date) -> Iterator[BillingStep]:
    year = account.years.get(period.start) or Year(starts_on=period.start)
    supplied = period.within(period.start, account.ends_on)
    if supplied is None:
        return
    if year.billed and year.billed_until <= supplied.end:
        if freed := year.freed:
            days = Period(freed[0].start, freed[-1].end)
            yield BillingStep(Action.SETTLE, date.min, period, days, year.billed_until)
        else:
            yield BillingStep(Action.CORRECT, date.min, period, year.billed[0], year.billed_until)
    settlements = _settlements(account, year, period, supplied)
    yield from takewhile(lambda step: step.due_on <= until, settlements)
    if (account.switches or not account.monthly) and year.billed_until < supplied.end:
        for month in account.instalment_months(year, period):
            yield BillingStep(Action.INSTALMENT, month.start, period, month)


def _settlements(
    account: ContractAccount, year: Year, period: Period, supplied: Period
) -> Iterator[BillingStep]:
    left = supplied.within(year.billed_until, None)
    pieces = account.settlements_of(left) if left else []
    closing, last = account.closing, None
    is_closed = year.closed_on == supplied.end and not (closing and closing.ending_id)
    if supplied.end == account.ends_on and not is_closed:
        # With no days left, the last invoice still closes the year, and takes back any days that
        # were billed beyond the end.
        *pieces, last = pieces or [supplied]
    for piece in pieces:
        yield BillingStep(Action.SETTLE, piece.end, period, piece, piece.end)
    if last and closing:
        yield BillingStep(Action.CLOSE, last.end, period, last, last.end)
