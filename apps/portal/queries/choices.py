"""What a customer can change about a contract, from when, and what it would cost."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from django.conf import settings

from apps.billing.queries import Home, OwnYear, Quote, quote
from apps.contracts import queries as contracts
from apps.contracts.models import Contract, Ending, Product
from apps.metering.queries import read_usage
from apps.portal.queries.comparison import last_twelve_months
from apps.portal.queries.supplies import Supply
from apps.switching import queries as switching
from apps.switching.models import SignUp
from kestrel.core.periods import DAY

# A product can be chosen this long before it starts.
CHOSEN_AHEAD = timedelta(days=92)


def planned_change(supply: Supply) -> Contract | None:
    """The contract that a change of product has put after the present one."""
    present = supply.contract
    after = next((each for each in supply.contracts if each.follows_id == present.pk), None)
    return after if after and _is_a_change(after) else None


def last_contract(supply: Supply) -> Contract:
    return planned_change(supply) or supply.contract


def first_day_of_change(supply: Supply) -> date:
    """Not within a fixed term, whose exit fee a change would get round."""
    present = supply.contract
    return max(max(supply.today, present.starts_on) + DAY, present.fixed_until or date.min)


def products_to_change_to(contract: Contract, on: date) -> list[Product]:
    """Their own too, where that gives a new fixed term."""
    offered = contracts.products_to_sign(on).filter(commodity=contract.product.commodity)
    return [each for each in offered if each != contract.product or each.term_months]


def quotes_for(supply: Supply, products: list[Product], *, starts_on: date) -> list[Quote]:
    """On their own last year, or else on their expected use."""
    home = Home(
        connection=supply.connection,
        household=supply.contract.customer.is_household,
        follows=supply.contract,
        own_year=_own_year(supply),
    )
    return [quote(each, home, starts_on=starts_on, today=supply.today) for each in products]


def _own_year(supply: Supply) -> OwnYear | None:
    if (window := last_twelve_months(supply)) is None:
        return None
    usage = read_usage([supply.ean], window.period)
    imported, exported = (
        np.where(each.missing[0], np.nan, each.values[0]) for each in (usage.imports, usage.exports)
    )
    own = OwnYear(supply.connection.commodity, window.period, imported, exported)
    return own if own.is_enough else None


@dataclass(frozen=True)
class Withdrawal:
    """Of a whole sign-up, or else of the change of product that made this contract."""

    contract: Contract
    until: date
    signup: SignUp | None = None


def withdrawals(supplies: list[Supply]) -> list[Withdrawal]:
    """What can still be withdrawn, changes of product first."""
    if not supplies:
        return []
    today, customer = supplies[0].today, supplies[0].contract.customer
    found = [
        Withdrawal(last, until)
        for last in map(last_contract, supplies)
        if (until := withdraw_change_until(last)) and today <= until and _is_a_change(last)
    ]
    own = {each.pk: each for supply in supplies for each in supply.contracts}
    for signup in switching.signups_of(customer.pk):
        if (until := switching.withdraw_until(signup)) and switching.can_withdraw(signup, today):
            signed = [own[x.contract_id] for x in signup.supplies.all() if x.contract_id in own]
            found += [Withdrawal(first, until, signup) for first in signed[:1]]
    return found


def withdraw_change_until(contract: Contract) -> date | None:
    days = settings.KESTREL_COOLING_OFF_DAYS * DAY
    return contract.signed_on + days if contract.customer.is_household else None


def _is_a_change(contract: Contract) -> bool:
    if not (before := contract.follows_id):
        return False
    ending = contracts.standing_endings([before]).get(before)
    return ending is not None and ending.cause == Ending.Cause.PRODUCT_CHANGE


def contract_left_on(supply: Supply, on: date) -> Contract:
    """The one that notice for this day would end."""
    last = last_contract(supply)
    return last if last.starts_on < on else supply.contract


def first_day_of_notice(supply: Supply) -> date:
    return max(supply.today, supply.contract.starts_on) + DAY
