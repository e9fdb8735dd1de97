from .locking import LOCK
from .locking import locked as in_turn

__all__ = ["LOCK", "in_turn"]
