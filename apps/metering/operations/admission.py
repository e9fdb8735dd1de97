"""The released names of `screening`."""

from collections import namedtuple
from typing import Any

from .screening import Reading, screen

__all__ = ["Admission", "Reading", "admit"]

Admission = namedtuple("Admission", "readings sheet sites outcome")


def admit(readings: Any, check: Any, *, only_eans: Any, now: Any) -> Admission:
    return Admission(*vars(screen(readings, check, only_eans=only_eans, now=now)).values())
