"""What every form shares, in the admin and the portal."""

from .consequences import Consequence, Pointer, agreed, rehearsing
from .staleness import guard_against_staleness

__all__ = ["Consequence", "Pointer", "agreed", "guard_against_staleness", "rehearsing"]
