"""What a saga is made of. docs/reference/bus.md tells how to write one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from kestrel.core.refusals import Conflict
from kestrel.events.bus import Command
from kestrel.events.sagas.models import Saga

PROCESSES: dict[str, "Process"] = {}


class NotYet(Conflict):
    """From a step's handler: ask again later. Any other refusal has the saga compensated."""


@dataclass(frozen=True, kw_only=True)
class Step:
    """`do` and `undo` are commands with a `saga_id`, which is their subject.

    Both must bear being sent twice. After a time-out nobody knows whether `do` has happened or
    still will, so `undo` must also bear there being nothing to undo. A handler may put a few words
    for the timeline under "note" in its result.

    A step does not start while `waits_while` holds. Whoever ends that wait wakes the saga.
    """

    do: type[Command]
    undo: type[Command] | None = None
    timeout: timedelta
    not_before: Callable[[UUID], datetime] | None = None
    waits_while: Callable[[UUID], bool] | None = None


@dataclass(frozen=True, kw_only=True)
class Process:
    """`on_finish` runs in the transaction that completes or cancels a saga.

    It runs again when a late reply has had a canceled saga compensated once more.
    """

    name: str
    steps: Sequence[Step]
    on_finish: Callable[[Saga, datetime], None]

    def __post_init__(self) -> None:
        PROCESSES[self.name] = self
