from .lag import Lag, Status, Waiting, lags, status, waiting_subjects
from .subscribers import find_subscriber

__all__ = ["Lag", "Status", "Waiting", "find_subscriber", "lags", "status", "waiting_subjects"]
