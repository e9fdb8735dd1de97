from .checking import check_readings, recheck_connections, take_up_registered
from .estimating import estimate_due_gaps, estimate_gaps
from .readings import lock_eans, store_readings
from .registers import store_register_readings
from .silence import report_silent_meters

__all__ = [
    "check_readings",
    "estimate_due_gaps",
    "estimate_gaps",
    "lock_eans",
    "recheck_connections",
    "report_silent_meters",
    "store_readings",
    "store_register_readings",
    "take_up_registered",
]
