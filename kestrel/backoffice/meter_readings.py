"""Staff enter a reading or exchange a meter, and first see the use and euros that it means."""

from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils import timezone
from django.utils.text import capfirst

from apps.contracts.models import Commodity, Connection
from apps.metering import operations, queries
from apps.metering.models import CustomerReading, Point
from apps.metering.schemas import Registers, Source
from apps.portal.queries import what_it_means
from kestrel.core.forms import Consequence
from kestrel.core.forms.fields import PlainDecimalField
from kestrel.core.modeladmin import Extension, button, consequence_of, extends

REGISTERS = {
    "import_normal": "import, normal",
    "import_off_peak": "import, off-peak",
    "export_normal": "export, normal",
    "export_off_peak": "export, off-peak",
    "import_total": "import, single register",
    "export_total": "export, single register",
    "m3": "gas, m³",
}
WHEN = (
    "Such as 2026-10-06 02:15; a date alone is the start of that day. "
    "In the repeated hour of October, add +02:00 or +01:00."
)


def _meter_fields(form: forms.Form, prefix: str = "", whose: str = "") -> dict[str, forms.Field]:
    is_gas = form.initial.get("commodity") == Commodity.GAS
    serial = forms.CharField(label=capfirst(f"{whose}serial number"), required=prefix == "new_")
    return {f"{prefix}meter": serial} | {
        prefix + name: PlainDecimalField(
            label=capfirst(whose + label), required=False, min_value=0, decimal_places=3
        )
        for name, label in REGISTERS.items()
        if (name == "m3") == is_gas
    }


class ReadingForm(forms.Form):
    read_at = forms.DateTimeField(help_text=WHEN)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields |= _meter_fields(self)


class ExchangeForm(forms.Form):
    at = forms.DateTimeField(label="Exchanged at", help_text=WHEN)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields |= _meter_fields(self, "old_", "Old meter: ")
        self.fields |= _meter_fields(self, "new_", "New meter: ")
        self.fields["new_multiplier"] = PlainDecimalField(
            label="New meter: multiplier", required=False, help_text="Left empty, it is 1."
        )


def _commodity(row: Connection | Point) -> dict[str, str]:
    return {"commodity": row.commodity}


@extends(Connection)
@extends(Point)
class MeterActions(Extension):
    @button("Enter a register reading", form=ReadingForm, initial=_commodity)
    def enter_registers(self, request: HttpRequest, row: Connection | Point, **values: Any) -> str:
        """Fill in the registers that the meter has. One at the same time as before corrects it."""
        operations.enter_register_reading(Registers(ean=row.ean, **values), now=timezone.now())
        return "The reading has been stored."

    @consequence_of("enter_registers")
    def foresee_reading(
        self, request: HttpRequest, row: Connection | Point, act: Any, **values: Any
    ) -> Consequence:
        reading = Registers(ean=row.ean, **values)
        return _consequence(queries.assess_reading(reading, now=timezone.now()))

    @button("Exchange meter", form=ExchangeForm, initial=_commodity)
    def exchange_meter(self, request: HttpRequest, row: Connection | Point, **values: Any) -> str:
        """The old meter's last reading and the new one's first. To correct an exchange, enter it
        again, with the same time or the same new serial number."""
        old, new = _pair(row.ean, values)
        operations.exchange_meter(old, new, source=Source.STAFF, now=timezone.now())
        return f"Meter {new.meter} counts from the exchange on."

    @consequence_of("exchange_meter")
    def foresee_exchange(
        self, request: HttpRequest, row: Connection | Point, act: Any, **values: Any
    ) -> Consequence:
        last = operations.prepare_exchange(*_pair(row.ean, values), now=timezone.now())
        return _consequence(last, "The old meter's last reading: ")


@extends(CustomerReading)
class WaitingReading(Extension):
    @consequence_of("accept")
    def foresee_accepting(
        self, request: HttpRequest, sent: CustomerReading, act: Any
    ) -> Consequence:
        assessment = queries.assess_waiting_reading(sent, now=timezone.now())
        return Consequence(" ".join(what_it_means(assessment)))


def _pair(ean: str, values: dict[str, Any]) -> tuple[Registers, Registers]:
    old, new = (
        {name.removeprefix(side): each for name, each in values.items() if name.startswith(side)}
        for side in ("old_", "new_")
    )
    at = values["at"]
    return Registers(ean=ean, read_at=at, **old), Registers(ean=ean, read_at=at, **new)


def _consequence(assessment: queries.Assessment, about: str = "") -> Consequence:
    unusual = assessment.verdict > queries.Verdict.USUAL
    return Consequence(about + " ".join(what_it_means(assessment)), unusual=unusual)
