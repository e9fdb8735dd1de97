"""The released names of `screening`."""

from dataclasses import make_dataclass
from typing import Any

from .screening import Reading, screen

__all__ = ["Admission", "Reading", "admit"]

Admission = make_dataclass("Admission", ["readings", "sheet", "sites", "outcome"], frozen=True)


def admit(readings: Any, check: Any, *, only_eans: Any, now: Any) -> Any:
    return Admission(*vars(screen(readings, check, only_eans=only_eans, now=now)).values())
