from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from apps.metering import operations as metering_operations
from apps.metering import queries as metering
from apps.metering.schemas import Registers, Source
from kestrel.core.refusals import Refusal


class ReadingRefused(Refusal):
    pass


def enter_reading(ean: str, registers: Mapping[str, Decimal], *, now: datetime) -> None:
    """`registers` go by the names in `Registers`, and are taken to be of the last known meter.

    A fall is nearly always a typing mistake, so it is refused here rather than queued for staff.
    """
    latest = metering.latest_registers(ean)
    for last in latest:
        prefixes = (last.direction, "m3")
        given = [value for name, value in registers.items() if name.startswith(prefixes)]
        if given and sum(given) < last.total:
            raise ReadingRefused(
                _("That is lower than the last reading. If you have a new meter, please tell us.")
            )
    values: Mapping[str, Any] = registers
    reading = Registers(ean=ean, read_at=now, meter=latest[0].meter if latest else "", **values)
    outcome = metering_operations.store_register_readings(
        [reading], now=now, source=Source.CUSTOMER
    )
    if outcome.rejected:
        raise ReadingRefused(outcome.rejected[0].detail)
