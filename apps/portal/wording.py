"""What the portal calls a connection, and a length of time."""

from decimal import Decimal

from django.utils.translation import gettext as _

from apps.contracts.models import Commodity, Connection
from kestrel.core.notation import number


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
