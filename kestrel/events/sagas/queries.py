from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from django.db.models import QuerySet

from kestrel.events.sagas.definitions import PROCESSES
from kestrel.events.sagas.models import Action, Saga
from kestrel.events.sagas.runner import name_of


class StepStatus(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    COMPENSATING = "compensating"
    COMPENSATED = "compensated"


@dataclass(frozen=True)
class StepProgress:
    name: str
    status: StepStatus = StepStatus.PENDING
    detail: str = ""
    started_at: datetime | None = None
    finished_at: datetime | None = None


def progress(saga: Saga) -> list[StepProgress]:
    """Where each step of its process stands. For many sagas, prefetch their `actions`."""
    latest = {action.position: action for action in saga.actions.all()}
    return [
        StepProgress(name, _status(action), action.detail, action.started_at, action.finished_at)
        if (action := latest.get(position))
        else StepProgress(name)
        for position, name in enumerate(name_of(each.do) for each in PROCESSES[saga.process].steps)
    ]


def stuck() -> QuerySet[Saga]:
    return Saga.objects.filter(status=Saga.Status.STUCK)


def _status(action: Action) -> StepStatus:
    done = action.state in (Action.State.DONE, Action.State.DONE_LATE)
    if action.is_compensation:
        return StepStatus.COMPENSATED if done else StepStatus.COMPENSATING
    if action.finished_at is None:
        return StepStatus.RUNNING
    return StepStatus.COMPLETED if done else StepStatus.FAILED
