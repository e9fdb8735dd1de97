"""How far one customer's debt has come on the statutory path, and what still bars ending supply.

Nothing of it is stored. It is worked out per debt from the rows that `queries.paths` reads, so a
debt that is paid takes its steps with it, and has them again if the payment comes back.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from django.db.models import Model, TextChoices

from apps.billing.collection.models import Plan, Reminder
from apps.billing.collection.queries import TIME_TO_PAY, Debt, Position
from apps.contracts.models import Customer
from apps.desk.models import Protection, Step
from kestrel.core.notation import day, euros
from kestrel.core.periods import DAY

TIME_FOR_THE_MUNICIPALITY = 28 * DAY
OLDEST_STATEMENT = 7 * DAY


class Duty(TextChoices):
    FIRST_REMINDER = "first_reminder", "Send a first reminder"
    SECOND_REMINDER = "second_reminder", "Send a second reminder"
    THIRD_REMINDER = "third_reminder", "Send a third reminder"
    PLAN = "plan", "Offer a payment plan"
    DEBT_HELP = "debt_help", "Point to debt help"
    CONTACT = "contact", "Try to reach them in person"
    SIGNAL = "signal", "Signal the debt to the municipality"


REMINDERS = [Duty.FIRST_REMINDER, Duty.SECOND_REMINDER, Duty.THIRD_REMINDER]
FOR_HOUSEHOLDS = [Duty.DEBT_HELP, Duty.SIGNAL]
# Nobody's details go to the municipality before they have had the chance to prevent it.
BEFORE_A_SIGNAL = [Duty.FIRST_REMINDER, Duty.DEBT_HELP, Duty.CONTACT]
TIME_ALLOWED = {Duty.PLAN: TIME_TO_PAY, Duty.SIGNAL: TIME_FOR_THE_MUNICIPALITY}


class Delivery(NamedTuple):
    """Of a letter. `on` is None while it has not gone out."""

    on: date | None
    how: str
    mail: Model | None


class Evidence(NamedTuple):
    """One without a day does not count yet."""

    on: date | None
    text: str
    row: Model | None


@dataclass(frozen=True)
class Stage:
    duty: Duty
    evidence: list[Evidence]
    done_on: date | None = None
    # The last day that the customer, or the municipality, has to respond.
    allows_until: date | None = None


@dataclass(kw_only=True)
class Path:
    customer: Customer
    position: Position
    is_supplied: bool
    reminders: Sequence[Reminder]
    plans: Sequence[Plan]
    steps: Sequence[Step]
    protections: Sequence[Protection]
    # By the mail's key.
    deliveries: Mapping[str, Delivery]
    # By the debt's item: when a payment of it was last taken back.
    reopened_on: Mapping[int, date]
    # None while a bank statement is missing.
    payments_known_until: date | None

    @property
    def overdue(self) -> list[Debt]:
        return [due.debt for due in self.position.overdue]

    @property
    def amount(self) -> Decimal:
        return sum((debt.left for debt in self.overdue), Decimal("0.00"))

    @cached_property
    def debt(self) -> Debt | None:
        """The one that has come furthest. Supply may end once a single debt has had every step."""
        debts = self.overdue or [debt for debt in self.position.debts if debt.reminder]

        def distance(debt: Debt) -> tuple[int, date, date]:
            stages = self._stages_of(debt)
            to_do = sum(not stage.done_on for stage in stages)
            return to_do, self._longest_wait(debt, stages)[0], debt.item.due_on

        return min(debts, key=distance, default=None)

    @cached_property
    def stages(self) -> list[Stage]:
        return self._stages_of(self.debt) if self.debt else []

    @property
    def to_do(self) -> list[Duty]:
        return [stage.duty for stage in self.stages if not stage.done_on]

    @property
    def shields(self) -> list[str]:
        """What protects the customer, or pauses the path, whichever steps have been taken."""
        own, said = self.position, [f"{each}." for each in self.protections]
        for plan in (arrangement.plan for arrangement in own.plans):
            if behind := own.missed.get(plan):
                said.append(f"A payment plan is {euros(behind)} behind, but has not been ended.")
            else:
                said.append("A payment plan is being kept.")
        return [*said, *(["Collection is on hold."] if own.hold else [])]

    @property
    def bars(self) -> list[str]:
        """Why supply may not end. Any of these also takes back an end that lies ahead."""
        if not self.debt or not self.overdue:
            return self.shields or ["Nothing is overdue."]
        to_do = "; ".join(duty.label.lower() for duty in self.to_do)
        missing = [f"Still to do: {to_do}."] if to_do else []
        until, why = self._longest_wait(self.debt, self.stages)
        waiting = [f"{why} until {day(until)}."] if until >= self.position.today else []
        return [*self.shields, *missing, *waiting]

    @property
    def obstacles(self) -> list[str]:
        """Why nobody may decide now: the bars, or else a doubt whether they have paid."""
        if not self.is_supplied:
            return ["Nothing is being supplied."]
        if bars := self.bars:
            return bars
        if any(debt.is_being_paid for debt in self.overdue):
            return ["An online payment is under way."]
        assert self.debt
        allowed_until, _ = self._longest_wait(self.debt, self.stages)
        last = max(allowed_until, self.position.today - OLDEST_STATEMENT)
        if (self.payments_known_until or date.min) < last:
            return [f"Import every bank statement up to {day(last)}: they may have paid."]
        return []

    @property
    def is_to_be_signalled(self) -> bool:
        has_help = any(each.kind != Protection.Kind.HEALTH for each in self.protections)
        is_next = Duty.SIGNAL in self.to_do and not set(BEFORE_A_SIGNAL) & set(self.to_do)
        return bool(is_next and self.overdue and self.is_supplied and not has_help)

    def _longest_wait(self, debt: Debt, stages: Sequence[Stage]) -> tuple[date, str]:
        waits = [(stage.allows_until, "The steps taken allow") for stage in stages]
        returns = [self.reopened_on.get(debt.item.pk), *(x.told_on for x in debt.failures)]
        waits += [(on + TIME_TO_PAY, "A payment came back, which allows") for on in returns if on]
        waits += [
            (plan.ends_on + TIME_TO_PAY, "A payment plan has ended, which allows")
            for plan in self.plans
            if debt.item in plan.items.all() and not debt.arrangement
        ]
        return max((until or date.min, why) for until, why in waits)

    def _stages_of(self, debt: Debt) -> list[Stage]:
        duties = [x for x in Duty if self.customer.is_household or x not in FOR_HOUSEHOLDS]
        return [
            self._reminded(duty, debt) if duty in REMINDERS else self._recorded(duty, debt)
            for duty in duties
        ]

    def _reminded(self, duty: Duty, debt: Debt) -> Stage:
        for each in self.reminders:
            if (each.item_id, each.level) == (debt.item.pk, REMINDERS.index(duty) + 1):
                on, how, mail = self.deliveries[each.mail_key or str(each.pk)]
                evidence = Evidence(on, f"For {euros(each.amount)}. {how}", mail or each)
                return Stage(duty, [evidence], on, on and max(each.pay_by, on + TIME_TO_PAY))
        return Stage(duty, [])

    def _recorded(self, duty: Duty, debt: Debt) -> Stage:
        evidence = []
        for step in (each for each in self.steps if debt.item in each.items.all()):
            if step.kind == duty:
                evidence.append(Evidence(step.on, f"{step.evidence} ({step.recorded_by})", step))
            elif step.kind == Step.Kind.OFFER and duty in (Duty.PLAN, Duty.DEBT_HELP):
                on, how, mail = self.deliveries[step.mail_key]
                evidence.append(Evidence(on, f"{step.evidence} {how}", mail or step))
        if duty == Duty.PLAN:
            evidence += [
                Evidence(plan.agreed_on, f"Agreed a plan for {euros(plan.amount)}.", plan)
                for plan in self.plans
                if debt.item in plan.items.all()
            ]
        if not (days := [each.on for each in evidence if each.on]):
            return Stage(duty, evidence)
        allowed = TIME_ALLOWED.get(duty)
        return Stage(duty, evidence, min(days), max(days) + allowed if allowed else None)
