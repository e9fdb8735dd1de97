from apps.metering.estimation.shapes import apportion, shape_of
from apps.metering.registers.off_peak import off_peak_mask
from apps.metering.store.channels import Direction
from apps.metering.store.codes import Quality
from apps.metering.store.grid import QUARTER, day_offsets, slot_of, slots_of, start_of
from apps.metering.store.months import stored_months
from apps.metering.validation.plausibility import Use, Verdict

from .days import Days, Extent, extents, metered_eans, read_days
from .findings import open_findings
from .hand_readings import (
    Assessment,
    Occupancy,
    ReadingRefused,
    assess_customer_reading,
    assess_reading,
    assess_waiting_reading,
    waiting_readings,
)
from .history import history_of
from .reading_days import (
    Occasion,
    WantedReading,
    contracts_without_reading,
    wanted_readings,
    year_end,
)
from .registers import Display, latest_registers, registers_near, spread_across
from .retention import readings_kept_from, retention
from .rhythm import usual_delay
from .series import Series, Usage, Versions, read_usage

__all__ = [
    "QUARTER",
    "Assessment",
    "Days",
    "Direction",
    "Display",
    "Extent",
    "Occasion",
    "Occupancy",
    "Quality",
    "ReadingRefused",
    "Series",
    "Usage",
    "Use",
    "Verdict",
    "Versions",
    "WantedReading",
    "apportion",
    "assess_customer_reading",
    "assess_reading",
    "assess_waiting_reading",
    "contracts_without_reading",
    "day_offsets",
    "extents",
    "history_of",
    "latest_registers",
    "metered_eans",
    "off_peak_mask",
    "open_findings",
    "read_days",
    "read_usage",
    "readings_kept_from",
    "registers_near",
    "retention",
    "shape_of",
    "slot_of",
    "slots_of",
    "spread_across",
    "start_of",
    "stored_months",
    "usual_delay",
    "waiting_readings",
    "wanted_readings",
    "year_end",
]
