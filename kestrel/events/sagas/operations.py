from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from uuid import UUID

from django.db import transaction

from kestrel.core.refusals import Conflict
from kestrel.events.bus import Reply
from kestrel.events.sagas.definitions import PROCESSES, Process
from kestrel.events.sagas.models import Action, Saga
from kestrel.events.sagas.runner import REPLY_KEY_PREFIX, Runner


class WrongSagaStatus(Conflict):
    pass


def create(process: Process, *, now: datetime) -> Saga:
    """Store what its steps need under its id, then `wake` it."""
    return Saga.objects.create(process=process.name, created_at=now, due_at=now)


def lock(saga_id: UUID) -> Saga:
    return Saga.objects.select_for_update(no_key=True).get(pk=saga_id)


def wake(saga_id: UUID, *, now: datetime) -> None:
    """Does what is due. Between two steps, it asks again when the next one may start."""
    with _running(saga_id, now) as runner:
        saga = runner.saga
        is_between_steps = saga.status == Saga.Status.RUNNING and runner.pending is None
        if is_between_steps or (saga.due_at and saga.due_at <= now):
            runner.wake()


def wake_all_due(*, now: datetime) -> None:
    due = Saga.objects.filter(due_at__lte=now, process__in=PROCESSES).order_by("due_at")
    failures = []
    for saga_id in due.values_list("pk", flat=True):
        try:
            wake(saga_id, now=now)
        except Exception as error:
            failures.append(error)
    if failures:
        raise ExceptionGroup("Some sagas could not go on; the others have.", failures)


def hear(reply: Reply, *, now: datetime) -> None:
    if reply.reply_key.startswith(REPLY_KEY_PREFIX):
        with _running(UUID(reply.subject), now) as runner:
            action = Action.objects.get(pk=reply.reply_key.removeprefix(REPLY_KEY_PREFIX))
            runner.hear(action, reply)


def abort(saga_id: UUID, *, reason: str, now: datetime) -> None:
    """Compensates whatever a running saga has done."""
    with _running(saga_id, now) as runner:
        _require(runner.saga, Saga.Status.RUNNING)
        runner.abort(reason)


def retry(saga_id: UUID, *, now: datetime) -> None:
    """Gives a stuck saga's compensation a new round of attempts."""
    with _running(saga_id, now) as runner:
        _require(runner.saga, Saga.Status.STUCK)
        runner.retry()


@contextmanager
def _running(saga_id: UUID, now: datetime) -> Iterator[Runner]:
    with transaction.atomic():
        runner = Runner(lock(saga_id), now)
        yield runner
        runner.saga.save()


def _require(saga: Saga, status: Saga.Status) -> None:
    if saga.status != status:
        raise WrongSagaStatus(f"It is {saga.status}, not {status}.")
