"""The layouts that Kestrel knows by itself. Of two that match a file, the earlier is taken."""

from functools import partial

from apps.metering.files.layouts import declare_layout
from apps.metering.files.schemas import RATES, REGISTERS

intervals = partial(declare_layout, is_built_in=True, kind="intervals")
registers = partial(declare_layout, is_built_in=True, kind="registers")

EXPORT_RATES = RATES[2:]
EAN = {"ean": ["ean", "EAN code"]}

_intervals = (
    {"kwh": "kwh", "m3": "m3"} | EAN | {x: x for x in ["direction", "quality", "resolution"]}
)
_registers = (
    {x: x for x in REGISTERS.values()} | EAN | {x: x for x in ["meter", "multiplier", "digits"]}
)

OWN_LAYOUTS = [
    intervals(
        name="Kestrel intervals",
        columns={"interval_start": "interval_start"} | _intervals,
        optional=list(_intervals),
        repeated_hour="summer_first",
    ),
    registers(
        name="Kestrel register readings",
        columns={"read_at": "read_at"} | _registers,
        optional=list(_registers),
    ),
]

intervals(
    name="SlimmeMeterPortal",
    columns={
        "interval_end": "datum_tijd",
        "import_normal": "levering_normaal",
        "import_off_peak": "levering_laag",
        "export_normal": "teruglevering_normaal",
        "export_off_peak": "teruglevering_laag",
    },
    optional=EXPORT_RATES,
    ignored=["buitentemperatuur"],
    one_rate_per_row=True,
    date_order="day_first",
    repeated_hour="summer_first",
)
intervals(
    name="DSMR-reader",
    columns={
        "interval_start": "Hour Start",
        "import_off_peak": "Electricity 1 (Dutch Users: Low Tariff)",
        "import_normal": "Electricity 2 (Dutch Users: Normal Tariff)",
        "export_off_peak": "Electricity 1 Returned (Dutch Users: Low Tariff)",
        "export_normal": "Electricity 2 Returned (Dutch Users: Normal Tariff)",
        "m3": "Gas",
    },
    optional=[*EXPORT_RATES, "m3"],
    resolution="PT1H",
    repeated_hour="summer_first",
)
intervals(
    name="Fluvius",
    columns={
        "interval_start": ["From (date)", "Van datum"],
        "start_time": ["From (time)", "Van tijdstip"],
        "interval_end": ["Until (date)", "Tot datum"],
        "end_time": ["Until (time)", "Tot tijdstip"],
        "direction": "Register",
        "volume": "Volume",
        "unit": ["Unit", "Eenheid"],
        "quality": ["Validation status", "Validatiestatus"],
        "ean": ["EAN code", "EAN"],
    },
    optional=["ean"],
    ignored=["Meter", "Meter type", "Description", "Omschrijving", "Calorische Bovenwaarde"],
    words={
        "direction": {
            f"{word} {rate}": direction
            for word, direction in [
                ("Offtake", "import"),
                ("Afname", "import"),
                ("Injection", "export"),
                ("Injectie", "export"),
            ]
            for rate in ["", "Day", "Night", "Dag", "Nacht"]
        },
        "quality": {
            **dict.fromkeys(["Read", "Validated", "Uitgelezen", "Gevalideerd"], "measured"),
            **dict.fromkeys(["Estimated", "Geschat"], "estimated"),
            **dict.fromkeys(["No consumption", "Geen verbruik"], "zero_if_empty"),
        },
    },
    gas_also_in_kwh=True,
    date_order="day_first",
    repeated_hour="summer_first",
)
registers(
    name="HomeWizard",
    columns={
        "read_at": "time",
        "import_off_peak": "Import T1 kWh",
        "import_normal": "Import T2 kWh",
        "export_off_peak": "Export T1 kWh",
        "export_normal": "Export T2 kWh",
    },
    optional=EXPORT_RATES,
)
registers(
    name="Greenchoice",
    columns={
        "read_at": "OpnameDatum",
        "import_normal": "StandNormaal",
        "import_off_peak": "StandDal",
        "export_normal": "TerugleveringNormaal",
        "export_off_peak": "TerugleveringDal",
    },
    optional=EXPORT_RATES,
)
registers(
    name="HomeWizard kWh meter",
    columns={"read_at": "time", "import": "Import kWh", "export": "Export kWh"},
    optional=["export"],
    decimal_mark="either",
)
registers(
    name="HomeWizard gas",
    columns={"read_at": "time", "m3": "Total gas used"},
    decimal_mark="either",
)
registers(
    name="Eneco",
    columns={
        "read_at": "Datum",
        "import_off_peak": "Meterstand laagtarief (El 1)",
        "import_normal": "Meterstand hoogtarief (El 2)",
        "export_off_peak": "Meterstand laagtarief (El 3)",
        "export_normal": "Meterstand hoogtarief (El 4)",
        "m3": "Meterstand",
    },
    optional=[*EXPORT_RATES, "m3"],
    ignored=[
        "Verbruik",
        "Verbruik laag tarief",
        "Verbruik hoog tarief",
        "Teruglevering laag tarief",
        "Teruglevering hoog tarief",
        "Geschat?",
    ],
    zeros_are_missing=True,
    date_order="day_first",
)
registers(
    name="Liander",
    columns={
        "read_at": "meterreadingdate",
        "ean": "eancodeasn",
        "meter": "meternummer",
        "import_off_peak": "reading1",
        "import_normal": "reading2",
        "export_off_peak": "reading3",
        "export_normal": "reading4",
    },
    optional=["ean", *EXPORT_RATES],
    ignored=["usage1", "usage2", "usage3", "usage4"],
    gas_when={"meter": "G"},
    date_order="day_first",
)
intervals(
    name="Engie",
    columns={"interval_start": "Datum", "ean": "EAN", "kwh": "Verbruik", "direction": "Type"},
    ignored=["Piek"],
    words={"direction": {"Elektriciteit": "import", "Teruglevering": "export", "Gas": "import"}},
    gas_when={"direction": "Gas"},
    resolution="PT1H",
)
intervals(
    name="NextEnergy",
    columns={
        "interval_start": "Date Time UTC",
        "volume": "Usage",
        "unit": "Unit",
        "direction": "Direction",
        "quality": "Is Missing",
        "ean": "Accesspoint EAN",
    },
    optional=["ean"],
    ignored=["Reading Start", "Meter", "Contract"],
    words={
        "direction": {"levering": "import", "teruglevering": "export"},
        "quality": {"FALSE": "measured", "TRUE": "missing"},
    },
    zone="UTC",
    resolution="PT1H",
    date_order="day_first",
)
intervals(
    name="SlimmeMeterPortal gas",
    columns={"interval_end": "datum_tijd", "m3": "levering"},
    ignored=["buitentemperatuur"],
    resolution="PT1H",
    date_order="day_first",
)
