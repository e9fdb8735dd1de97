from .readings import lock_eans, store_readings
from .registers import store_register_readings

__all__ = ["lock_eans", "store_readings", "store_register_readings"]
