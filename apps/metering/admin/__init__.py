from . import customer_readings, findings, points, registers

__all__ = ["customer_readings", "findings", "points", "registers"]
