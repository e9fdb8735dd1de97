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
from .exchanges import exchange_meter, prepare_exchange
from .hand_readings import (
    accept_reading,
    enter_agreed_reading,
    enter_register_reading,
    reject_reading,
    submit_reading,
)
from .readings import lock_eans, store_readings
from .registers import note_meter, store_register_readings
from .retention import close_readings, drop_readings
from .silence import report_silent_meters

__all__ = [
    "Decision",
    "accept_findings",
    "accept_reading",
    "change_meter",
    "check_readings",
    "close_readings",
    "count_anew_from",
    "discard_register_reading",
    "drop_readings",
    "edit_readings",
    "enter_agreed_reading",
    "enter_register_reading",
    "estimate_due_gaps",
    "estimate_gaps",
    "exchange_meter",
    "lock_eans",
    "note_meter",
    "prepare_exchange",
    "recheck_connections",
    "reject_findings",
    "reject_reading",
    "report_silent_meters",
    "restore_register_reading",
    "store_readings",
    "store_register_readings",
    "submit_reading",
    "take_up_registered",
]
