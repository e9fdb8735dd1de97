"""Numbers and dates as the active language writes them."""

from datetime import date, datetime
from decimal import Decimal

from django.utils import timezone
from django.utils.formats import date_format, number_format
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from apps.contracts.models import Commodity, Connection
from kestrel.core.money import rounded
from kestrel.core.periods import Period


def number(value: Decimal | int, places: int = 0) -> str:
    return number_format(rounded(value, places), places, force_grouping=True)


def euros(value: Decimal | int, places: int = 2) -> str:
    sign = "\N{MINUS SIGN}" if rounded(value, places) < 0 else ""
    return _("%(sign)s€%(amount)s") % {"sign": sign, "amount": number(abs(Decimal(value)), places)}


def quantity(value: Decimal | int, unit: str, places: int = 3) -> str:
    return f"{number(value, places)} {unit}"


def thousandths(amount: int, unit: str) -> str:
    return quantity(Decimal(amount).scaleb(-3), unit)


def commodity(connection: Connection) -> str:
    return _("Gas") if connection.commodity == Commodity.GAS else _("Electricity")


def supply_name(connection: Connection, *, with_address: bool) -> str:
    address = f" · {connection.street} {connection.number}" if with_address else ""
    return commodity(connection) + address


def quarters(count: int) -> str:
    """A number of quarter-hours, as a length of time."""
    if count < 8:
        return _("%(count)s minutes") % {"count": count * 15}
    return _("%(count)s hours") % {"count": number(Decimal(count) / 4)}


def day(on: date, pattern: str = "j F Y") -> str:
    """Django gives a short month a capital, which Dutch does not."""
    text = date_format(on, pattern)
    return text.lower() if get_language() == "nl" else text


def days(period: Period) -> str:
    """With its last day, since people do not read periods as half-open."""
    if period.days == 1:
        return day(period.start)
    if period == Period.month_of(period.start):
        return day(period.start, "F Y")
    if (period.start.month, period.start.day) == (period.end.month, period.end.day) == (1, 1):
        return " \N{EN DASH} ".join(map(str, sorted({period.start.year, period.last_day.year})))
    first = day(period.start, "j M" if period.start.year == period.last_day.year else "j M Y")
    return f"{first} \N{EN DASH} {day(period.last_day, 'j M Y')}"


def moment(at: datetime, *, today: date) -> str:
    """The time on the clock, with the date when that is not today."""
    local = timezone.localtime(at)
    if local.date() == today:
        return f"{local:%H:%M}"
    return _("%(time)s on %(day)s") % {"time": f"{local:%H:%M}", "day": day(local.date())}


def clock_span(start: datetime, end: datetime) -> str:
    """On the day when an hour comes twice, with the name of the time zone."""
    start, end = timezone.localtime(start), timezone.localtime(end)
    is_repeated = start.utcoffset() != start.replace(fold=1 - start.fold).utcoffset()
    zone = f" {start.tzname()}" if is_repeated else ""
    return f"{start:%H:%M}\N{EN DASH}{end:%H:%M}{zone}"
