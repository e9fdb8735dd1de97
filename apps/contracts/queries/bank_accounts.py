"""A customer's mandate, and the money that is on its way to or from their account."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from django.dispatch import Signal
from django.utils.translation import gettext as _

from apps.contracts.models import Mandate
from kestrel.core import notation

from .customers import mandates

# Whoever makes files for the bank answers this, given `customer_id`, with `UnderWay`s.
payments_asked_for = Signal()


@dataclass(frozen=True, kw_only=True)
class UnderWay:
    """A debit or refund in a file for the bank. It keeps the account that the file has."""

    on: date
    amount: Decimal
    iban: str
    is_refund: bool

    def __str__(self) -> str:
        if self.is_refund:
            text = _(
                "The refund of %(amount)s on %(day)s still goes to the account"
                " that ends in %(digits)s."
            )
        else:
            text = _(
                "The debit of %(amount)s on %(day)s still comes from the account"
                " that ends in %(digits)s."
            )
        amount, day = notation.euros(self.amount), notation.day(self.on)
        return text % {"amount": amount, "day": day, "digits": self.iban[-4:]}


def payments_under_way(customer_id: str, *, other_than: str = "") -> list[UnderWay]:
    """Those of any account but the one given."""
    answers: Any = payments_asked_for.send(Mandate, customer_id=customer_id)
    return [each for _receiver, found in answers for each in found if each.iban != other_than]


def mandate_in_force(customer_id: str, *, on: date) -> Mandate | None:
    mandate = mandates([customer_id]).get(customer_id)
    return mandate if mandate and not mandate.has_lapsed(on) else None
