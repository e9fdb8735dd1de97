"""Where Django keeps the active language and time zone, without a lock.

Its own place has one lock for all threads, taken for each translated word. A thread that is paused
while it holds that lock makes the others queue, and from then on they take turns word by word.
"""

from contextvars import ContextVar

from django.utils import timezone
from django.utils.translation import trans_real

_UNSET = object()


class _Active:
    def __init__(self) -> None:
        self._held = ContextVar("active", default=_UNSET)

    @property
    def value(self) -> object:
        if (value := self._held.get()) is _UNSET:
            raise AttributeError("value")
        return value

    @value.setter
    def value(self, value: object) -> None:
        self._held.set(value)

    @value.deleter
    def value(self) -> None:
        self._held.set(_UNSET)


def install() -> None:
    trans_real._active = _Active()  # type: ignore[attr-defined]
    timezone._active = _Active()  # type: ignore[attr-defined]
