"""Why an event is being published: the request that is running, or the event being handled."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import NamedTuple
from uuid import UUID, uuid4

from kestrel.events.messages import Envelope, Event


class Cause(NamedTuple):
    correlation_id: str
    causation_id: UUID | None = None
    traceparent: str | None = None


def new_cause() -> Cause:
    return Cause(uuid4().hex)


class Handling(list[Event]):
    """The events that a handler gets. It notes which one the handler's loop is at."""

    def __init__(self, envelopes: Sequence[Envelope], events: Sequence[Event] = ()) -> None:
        super().__init__(events)
        self.envelopes = envelopes
        self.at: Envelope | None = None

    def __iter__(self) -> Iterator[Event]:
        before = self.at
        try:
            for self.at, event in zip(self.envelopes, super().__iter__(), strict=True):  # noqa: B020
                yield event
        finally:
            self.at = before

    def cause_of(self, subject: str | None) -> Cause:
        """The event that the loop is at, or else the latest one about the same subject."""
        only = self.envelopes[0] if len(self.envelopes) == 1 else None
        if found := self.at or only or self._latest.get(subject):
            return Cause(found.correlation_id, found.id, found.traceparent)
        return self._shared

    @cached_property
    def _latest(self) -> dict[str | None, Envelope]:
        return {envelope.subject: envelope for envelope in self.envelopes}

    @cached_property
    def _shared(self) -> Cause:
        first = self.envelopes[0]
        if all(each.correlation_id == first.correlation_id for each in self.envelopes):
            return Cause(first.correlation_id, None, first.traceparent)
        return new_cause()


_current: ContextVar[Cause | Handling | None] = ContextVar("cause", default=None)
_replaying = ContextVar("replaying", default=False)


@contextmanager
def caused_by(cause: Cause | Handling) -> Iterator[None]:
    token = _current.set(cause)
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def replaying(active: bool = True) -> Iterator[None]:
    """The past has had its consequences: nothing is published, so no mail goes out again."""
    token = _replaying.set(active)
    try:
        yield
    finally:
        _replaying.reset(token)


def is_replaying() -> bool:
    return _replaying.get()


def current_cause() -> Cause | None:
    current = _current.get()
    return current.cause_of(None) if isinstance(current, Handling) else current


def causes_of(subjects: Sequence[str]) -> list[Cause]:
    """One for each subject, or a single one that holds for all."""
    current = _current.get()
    if isinstance(current, Handling):
        return [current.cause_of(subject) for subject in subjects]
    return [current or new_cause()]


class CorrelationFilter(logging.Filter):
    """Adds the correlation id to each line, in place of the request object that Django attaches."""

    def filter(self, record: logging.LogRecord) -> bool:
        request = record.__dict__.pop("request", None)
        of_request = getattr(request, "META", {}).get("kestrel.correlation_id")
        cause = current_cause()
        record.correlation_id = cause.correlation_id if cause else of_request
        return True
