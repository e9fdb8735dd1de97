"""The sentences in which forms say what they will cause, and when that is unusual."""

import re
from collections.abc import Callable, Collection
from datetime import date
from decimal import Decimal

from django.db.models import QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from apps.billing.queries import effects
from apps.billing.rating.extras import kind_of
from apps.contracts.models import Contract, Product
from kestrel.core import notation
from kestrel.core.forms import Consequence

# A day that is further off than this is more often a mistyped year than meant.
USUAL_DAYS_AWAY = 183
USUAL_CHANGE_OF_COST = Decimal("0.4")
USUAL_CHANGE_BY_TAXES = Decimal("0.1")
# A year, for all the contracts concerned together.
ALWAYS_USUAL_EUROS = Decimal(500)
USUAL_INVOICES_AT_ONCE = 13
SOUNDS_LIKE_A_GIFT = re.compile("discount|korting|bonus|cashback|goodwill", re.IGNORECASE)


def counted(count: int, noun: str) -> str:
    return f"{notation.number(count)} {noun}{pluralize(count)}"


def how_far(day: date, *, usual_ahead: int = USUAL_DAYS_AWAY) -> Consequence:
    days = (day - timezone.localdate()).days
    when = f"{counted(abs(days), 'day')} {'ago' if days < 0 else 'ahead'}" if days else "today"
    unusual = not -USUAL_DAYS_AWAY <= days <= usual_ahead
    return Consequence(f"{notation.day(day)} is {when}.", unusual)


def of_due(due: effects.Due, issuer: str = "The next bill run") -> Consequence:
    text = "Nothing is due now."
    if due.count:
        text = (
            f"{issuer} issues {counted(due.count, 'invoice')} for "
            f"{notation.euros(due.total)}, over {counted(due.period.days, 'day')}."
        )
    if due.holds:
        text += f" Some billing is held: {notation.spelt_out(due.holds[0])}"
    return Consequence(text, any(len(plan.drafts) > USUAL_INVOICES_AT_ONCE for plan in due.plans))


def of_new_terms(
    concerned: QuerySet[Contract],
    act: Callable[[], object],
    *,
    usual_change: Decimal = USUAL_CHANGE_OF_COST,
) -> Consequence:
    """For a change of prices, fees or taxes, which `act` makes."""
    today, sample = timezone.localdate(), effects.sample_of(concerned)
    before, was_due = (
        effects.accounts_by_id(sample),
        effects.due_on(sample, until=today, today=today),
    )
    act()
    repricings = effects.repricings(before, effects.accounts_by_id(sample), today=today)
    if not repricings:
        return Consequence("")
    count = concerned.count()
    estimate = f", judged by {len(sample)} of them" if count > len(sample) else ""
    said = Consequence(f"This concerns {counted(count, 'contract')}{estimate}.")
    for each in repricings:
        usual = max(abs(each.before) * usual_change, ALWAYS_USUAL_EUROS / count)
        said += Consequence(
            f"{how_far(each.day).text} From then on a year costs {notation.euros(each.after, 0)} "
            f"on average, instead of {notation.euros(each.before, 0)}.",
            unusual=abs(each.after - each.before) > usual or (each.day - today).days > 3 * 366,
        )
    if extra := effects.due_on(sample, until=today, today=today).total - was_due.total:
        amount = notation.euros(abs(extra) * count / len(sample))
        said += Consequence(
            f"The next bill run charges {amount} {'more' if extra > 0 else 'less'}.",
            unusual=(today - repricings[0].day).days > USUAL_DAYS_AWAY,
        )
    return said


def of_new_extras(owner: Contract | Product, known: Collection[int] = ()) -> Consequence:
    """What looks like a slip in those that it has besides the `known` ids."""
    doubts = []
    for extra in owner.extras.exclude(pk__in=known):
        kind, value = kind_of(extra.kind), notation.exact(extra.value)
        if abs(extra.value) < kind.least_usual:
            doubts.append(f"{extra} is {value} ({str(kind.label).lower()}), which is very little.")
        if extra.value > 0 and SOUNDS_LIKE_A_GIFT.search(f"{extra.text} {extra.role}"):
            doubts.append(f"{extra} is charged to the customer. A discount has a minus sign.")
        if (extra.starts_on - timezone.localdate()).days > USUAL_DAYS_AWAY:
            doubts.append(f"{extra} does not count until {notation.day(extra.starts_on)}.")
    return Consequence("\n".join(doubts), bool(doubts))


def of_bill_run(until: date) -> Consequence:
    today = timezone.localdate()
    started = Contract.objects.filter(starts_on__lte=min(until, today))
    count, sample = started.count(), effects.sample_of(started)
    due = effects.due_on(sample, until=until, today=today)
    share = Decimal(count) / (len(sample) or 1)
    text = (
        f"This issues {'about ' if share > 1 else ''}{counted(round(due.count * share), 'invoice')}"
        f" for {notation.euros(due.total * share)}, on {counted(count, 'contract')}."
    )
    if share > 1:
        text += f" That is judged by {len(sample)} of them; a dry run has the exact amounts."
    said = Consequence(text)
    suspects = effects.due_on(
        effects.sample_of(effects.long_unbilled(today)), until=until, today=today
    )
    for plan in sorted(suspects.plans, key=lambda plan: -len(plan.drafts))[:5]:
        if len(plan.drafts) > USUAL_INVOICES_AT_ONCE:
            said += Consequence(
                f"{plan.contract}, from {notation.day(plan.contract.starts_on)}, gets "
                f"{len(plan.drafts)} invoices for {notation.euros(effects.Due([plan]).total)}.",
                unusual=True,
            )
    return said
