"""The layouts of meter files. To read another supplier's export, add one to `LAYOUTS`.

Columns of intervals: ean; start (and start_time), end (and end_time), or both; resolution;
direction; quality; and kwh, m3, volume with unit, or import_normal and its three likes.
Columns of register readings: ean, meter, read_at, multiplier, digits and those in `REGISTERS`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from apps.metering.schemas import Direction
from apps.metering.store.grid import QUARTER
from kestrel.core.tables import Layout, headed

# What a row's quality says of its value.
MEASURED, ESTIMATED, ZERO_IF_EMPTY = "measured", "estimated", "zero if empty"

REGISTERS = {
    **headed("import_normal", "import_off_peak", "export_normal", "export_off_peak"),
    "import_total": "import",
    "export_total": "export",
    "m3": "m3",
}


@dataclass(frozen=True, kw_only=True)
class IntervalLayout(Layout):
    # An interval's length, unless a column or the spacing of the rows says otherwise.
    step: timedelta = QUARTER
    # Whether a row fills only the column of the rate that applies.
    one_rate_per_row: bool = False
    # The words in its direction and quality columns, in lower case and without spaces.
    directions: Mapping[str, Direction] = field(default_factory=lambda: {"": Direction.IMPORT})
    qualities: Mapping[str, str] = field(default_factory=lambda: {"": MEASURED})


@dataclass(frozen=True, kw_only=True)
class RegisterLayout(Layout):
    pass


OWN_INTERVALS = IntervalLayout(
    name="Kestrel intervals",
    needs={"start": "interval_start"},
    needs_one_of=headed("kwh", "m3"),
    may_have=headed("ean|EAN code", "direction", "quality", "resolution"),
    directions={"": Direction.IMPORT, "import": Direction.IMPORT, "export": Direction.EXPORT},
    # An export also writes the last two. Neither may outrank the readings that it came from.
    qualities={
        "": MEASURED,
        "measured": MEASURED,
        "estimated": ESTIMATED,
        "edited": MEASURED,
        "spread": ESTIMATED,
    },
)

OWN_REGISTERS = RegisterLayout(
    name="Kestrel register readings",
    needs=headed("read_at"),
    needs_one_of=REGISTERS,
    may_have=headed("ean|EAN code", "meter", "multiplier", "digits"),
    identifiers=["meter"],
)

OWN_LAYOUTS: list[IntervalLayout | RegisterLayout] = [OWN_INTERVALS, OWN_REGISTERS]

LAYOUTS = [
    *OWN_LAYOUTS,
    IntervalLayout(
        name="SlimmeMeterPortal",
        needs={
            "end": "datum_tijd",
            "import_normal": "levering_normaal",
            "import_off_peak": "levering_laag",
        },
        may_have={
            "export_normal": "teruglevering_normaal",
            "export_off_peak": "teruglevering_laag",
            "temperature": "buitentemperatuur",
        },
        one_rate_per_row=True,
        day_first=True,
    ),
    IntervalLayout(
        name="DSMR-reader",
        needs={
            "start": "Hour Start",
            "import_off_peak": "Electricity 1 (Dutch Users: Low Tariff)",
            "import_normal": "Electricity 2 (Dutch Users: Normal Tariff)",
        },
        may_have={
            "export_off_peak": "Electricity 1 Returned (Dutch Users: Low Tariff)",
            "export_normal": "Electricity 2 Returned (Dutch Users: Normal Tariff)",
            "m3": "Gas",
        },
        step=timedelta(hours=1),
    ),
    IntervalLayout(
        name="Fluvius",
        needs={
            "start": "From (date)|Van datum",
            "start_time": "From (time)|Van tijdstip",
            "end": "Until (date)|Tot datum",
            "end_time": "Until (time)|Tot tijdstip",
            "direction": "Register",
            "volume": "Volume",
            "unit": "Unit|Eenheid",
            "quality": "Validation status|Validatiestatus",
        },
        may_have={
            "ean": "EAN code|EAN",
            "meter": "Meter",
            "meter_type": "Meter type",
            "remark": "Description|Omschrijving|Calorische Bovenwaarde",
        },
        directions={
            f"{word}{rate}": direction
            for word, direction in [
                ("offtake", Direction.IMPORT),
                ("afname", Direction.IMPORT),
                ("injection", Direction.EXPORT),
                ("injectie", Direction.EXPORT),
            ]
            for rate in ["", "day", "night", "dag", "nacht"]
        },
        qualities={
            **dict.fromkeys(["read", "validated", "uitgelezen", "gevalideerd"], MEASURED),
            **dict.fromkeys(["estimated", "geschat"], ESTIMATED),
            **dict.fromkeys(["noconsumption", "geenverbruik"], ZERO_IF_EMPTY),
        },
        day_first=True,
    ),
    RegisterLayout(
        name="HomeWizard",
        needs={
            "read_at": "time",
            "import_off_peak": "Import T1 kWh",
            "import_normal": "Import T2 kWh",
        },
        may_have={"export_off_peak": "Export T1 kWh", "export_normal": "Export T2 kWh"},
    ),
    RegisterLayout(
        name="Greenchoice",
        needs={
            "read_at": "OpnameDatum",
            "import_normal": "StandNormaal",
            "import_off_peak": "StandDal",
        },
        may_have={"export_normal": "TerugleveringNormaal", "export_off_peak": "TerugleveringDal"},
    ),
]
