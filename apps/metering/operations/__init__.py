from .checking import check_readings, recheck_connections, take_up_registered
from .deciding import accept_findings, reject_findings
from .editing import (
    Decision,
    change_meter,
    count_anew_from,
    discard_register_reading,
    edit_readings,
    restore_register_reading,
)
from .estimating import estimate_due_gaps, estimate_gaps
from .readings import lock_eans, store_readings
from .registers import store_register_readings
from .silence import report_silent_meters

__all__ = [
    "Decision",
    "accept_findings",
    "change_meter",
    "check_readings",
    "count_anew_from",
    "discard_register_reading",
    "edit_readings",
    "estimate_due_gaps",
    "estimate_gaps",
    "lock_eans",
    "recheck_connections",
    "reject_findings",
    "report_silent_meters",
    "restore_register_reading",
    "store_readings",
    "store_register_readings",
    "take_up_registered",
]
