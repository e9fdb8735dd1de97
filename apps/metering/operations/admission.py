"""The released names of `screening`."""

from .screening import Reading
from .screening import Screened as Admission
from .screening import screen as admit

__all__ = ["Admission", "Reading", "admit"]
