from . import findings, points, registers

__all__ = ["findings", "points", "registers"]
