"""`kestrel.core.notation` as filters. Every template has them, without a `load`."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps

from django.template import Library
from django.utils import timezone

from kestrel.core import notation

register = Library()

NO_FIGURE = "\N{EN DASH}"


def _or_dash(write: Callable[..., str]) -> Callable[..., str]:
    @wraps(write)
    def written(value: object, *options: object) -> str:
        return NO_FIGURE if value in (None, "") else write(value, *options)

    return written


def _moment(at: datetime) -> str:
    return notation.moment(at, today=timezone.localdate())


for form in (
    notation.number,
    notation.exact,
    notation.euros,
    notation.unit_price,
    notation.percent,
    notation.quantity,
    notation.volume,
    notation.whole_volume,
    notation.day,
    notation.short_day,
    notation.days,
    notation.first_to_last,
    _moment,
    notation.short_moment,
    notation.iban,
    notation.phone,
):
    register.filter(form.__name__.lstrip("_"), _or_dash(form))
register.filter(notation.spelt_out)
register.filter("unsigned", lambda amount: abs(amount))
