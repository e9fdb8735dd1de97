"""The state machine: forwards through the steps, and back through their compensations."""

import logging
from datetime import datetime, timedelta
from typing import TypeAlias

from kestrel.events.bus import Command, Reply, publish
from kestrel.events.sagas.definitions import PROCESSES, NotYet, Step
from kestrel.events.sagas.events import SagaStalled
from kestrel.events.sagas.models import Action, Saga

logger = logging.getLogger(__name__)

REPLY_KEY_PREFIX = "saga:"
COMPENSATION_ATTEMPTS = 5
COMPENSATION_TIMEOUT = timedelta(minutes=15)
SHORTEST_PAUSE = timedelta(seconds=2)
LONGEST_PAUSE = timedelta(hours=1)

State: TypeAlias = Action.State
Status: TypeAlias = Saga.Status


def name_of(command: type[Command]) -> str:
    return command.type_name.removeprefix("command.")


class Runner:
    """Moves one locked saga on. The caller saves it."""

    def __init__(self, saga: Saga, now: datetime) -> None:
        self.saga = saga
        self.now = now
        self.process = PROCESSES[saga.process]
        self.pending = saga.actions.filter(finished_at=None).first()

    @property
    def step(self) -> Step:
        return self.process.steps[self.saga.position]

    def wake(self) -> None:
        """Its `due_at` has come."""
        if self.pending is None:
            self._go_forward()
        elif self.pending.is_compensation:
            if self.pending.state == State.SENT:
                self.pending.detail = "There was no answer in time."
            if not self._gives_up(self.pending):
                self._send(self.pending)
        elif self.now >= self.pending.started_at + self.step.timeout:
            reason = f"The step '{self.pending}' timed out. {self.pending.detail}"
            self.abort(reason.strip(), state=State.TIMED_OUT)
        else:
            self._send(self.pending)

    def hear(self, action: Action, reply: Reply) -> None:
        if action != self.pending:
            unheard = action.state in (State.TIMED_OUT, State.ABANDONED)
            if unheard and not (action.is_compensation or reply.refused):
                self._compensate_again(action)
        elif not reply.refused:
            self._close(State.DONE, reply.result.get("note", ""))
            if action.is_compensation:
                self._go_back(action.position - 1)
            else:
                self.saga.position += 1
                self._go_forward()
        elif action.is_compensation or reply.refusal == NotYet().code:
            self._pause(action, reply.detail)
        else:
            self.saga.reason = reply.detail
            self._close(State.REFUSED, reply.detail)
            self._go_back(action.position - 1)

    def abort(self, reason: str, state: State = State.ABANDONED) -> None:
        """A step that is under way may have had its effect, so it is compensated too."""
        self.saga.reason = reason
        last = self.saga.position if self.pending else self.saga.position - 1
        self._close(state)
        self._go_back(last)

    def retry(self) -> None:
        self._close(State.ABANDONED)
        self._go_back(self.saga.position)

    def _go_forward(self) -> None:
        if self.saga.position == len(self.process.steps):
            self._finish(Status.COMPLETED)
        elif self.step.waits_while and self.step.waits_while(self.saga.id):
            self.saga.due_at = None
        elif self.step.not_before and (start := self.step.not_before(self.saga.id)) > self.now:
            self.saga.due_at = start
        else:
            self._begin(self.step.do, is_compensation=False)

    def _go_back(self, last: int) -> None:
        for position in range(last, -1, -1):
            if undo := self.process.steps[position].undo:
                self.saga.position = position
                self.saga.status = Status.COMPENSATING
                self.saga.finished_at = None
                return self._begin(undo, is_compensation=True)
        return self._finish(Status.CANCELED)

    def _compensate_again(self, late: Action) -> None:
        """It may have come after its own compensation, and after those of the steps before it."""
        late.state = State.DONE_LATE
        late.save()
        self._close(State.ABANDONED)
        self._go_back(late.position)

    def _begin(self, command: type[Command], *, is_compensation: bool) -> None:
        self.pending = self.saga.actions.create(
            position=self.saga.position,
            is_compensation=is_compensation,
            command=name_of(command),
            started_at=self.now,
        )
        self._send(self.pending)

    def _send(self, action: Action) -> None:
        if action.is_compensation and self.step.undo:
            command, self.saga.due_at = self.step.undo, self.now + COMPENSATION_TIMEOUT
        else:
            command, self.saga.due_at = self.step.do, action.started_at + self.step.timeout
        action.state = State.SENT
        action.attempts += 1
        action.save()
        reply_key = f"{REPLY_KEY_PREFIX}{action.pk}"
        publish(command(saga_id=self.saga.id, reply_key=reply_key))  # type: ignore[call-arg]

    def _pause(self, action: Action, detail: str) -> None:
        """For as long as it has taken so far, so that the pauses double."""
        action.state, action.detail = State.WAITING, detail
        action.save()
        pause = min(max(self.now - action.started_at, SHORTEST_PAUSE), LONGEST_PAUSE)
        if not (action.is_compensation and self._gives_up(action)):
            self.saga.due_at = self.now + pause

    def _gives_up(self, compensation: Action) -> bool:
        if compensation.attempts < COMPENSATION_ATTEMPTS:
            return False
        compensation.save()
        if self.saga.status != Status.STUCK:
            self.saga.status, self.saga.due_at = Status.STUCK, None
            logger.error("%s is stuck at '%s': %s", self.saga, compensation, compensation.detail)
            publish(
                SagaStalled(
                    saga_id=self.saga.id, process=self.saga.process, command=compensation.command
                )
            )
        return True

    def _close(self, state: State, detail: str | None = None) -> None:
        if self.pending:
            self.pending.state, self.pending.finished_at = state, self.now
            self.pending.detail = self.pending.detail if detail is None else detail
            self.pending.save()
            self.pending = None

    def _finish(self, status: Status) -> None:
        self.saga.status, self.saga.due_at, self.saga.finished_at = status, None, self.now
        self.process.on_finish(self.saga, self.now)
