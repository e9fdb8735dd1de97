"""The released names of `screening`."""

from dataclasses import dataclass
from typing import Any

from .screening import Reading, screen

__all__ = ["Admission", "Reading", "admit"]


@dataclass(frozen=True)
class Admission:
    readings: Any
    sheet: Any
    sites: Any
    outcome: Any


def admit(readings: Any, check: Any, *, only_eans: Any, now: Any) -> Admission:
    return Admission(*vars(screen(readings, check, only_eans=only_eans, now=now)).values())
