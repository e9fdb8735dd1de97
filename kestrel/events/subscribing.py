"""Declaring who handles what."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db import transaction

from kestrel.core.refusals import Refusal
from kestrel.core.registry import Registry
from kestrel.events.messages import Command, Envelope, Event, Reply, open_all
from kestrel.events.monitoring.causes import Handling, caused_by
from kestrel.events.publishing import publish

BatchHandler = TypeVar("BatchHandler", bound=Callable[[Any], None])
OutsideHandler = TypeVar("OutsideHandler", bound=Callable[[Any, Envelope], None])
CommandHandler = TypeVar("CommandHandler", bound=Callable[[Any], Mapping[str, str] | None])


@dataclass(frozen=True, kw_only=True)
class Rebuild:
    """How a subscriber makes its tables afresh from their source.

    `apply` gets some subjects at a time, in a transaction, while the subscriber stands still.
    Events that were waiting are handled afterwards, so the handler must bear seeing a change that
    the rebuild has already read.
    """

    subjects: Callable[[], Iterable[str]]
    apply: Callable[[Sequence[str]], None]


@dataclass(frozen=True, kw_only=True)
class Subscriber:
    name: str
    types: frozenset[str]
    handle: Callable[[Sequence[Envelope]], None]
    batch_size: int
    timeout: timedelta | None = None
    outside: bool = False
    deadline_seconds: float | None = None
    """Of each call to the other system, where that is known."""
    around_batch: Callable[[], AbstractContextManager[object]] = nullcontext
    backfill: bool = False
    replayable: bool = False
    rebuild: Rebuild | None = None

    @property
    def timeout_seconds(self) -> float:
        if self.deadline_seconds:
            return self.deadline_seconds + 60  # so that the watchdog never has a say in the call
        default: float = settings.KESTREL_BUS_TIMEOUT_SECONDS
        return self.timeout.total_seconds() if self.timeout else default

    @property
    def hung_after_seconds(self) -> float:
        """The grace lets the statement timeout deal with a slow query, at no cost to others."""
        return 1.5 * self.timeout_seconds


SUBSCRIBERS: Registry[Subscriber] = Registry("subscriber")


def subscriber(
    name: str,
    *,
    to: Iterable[type[Event]],
    batch_size: int = 2000,
    timeout: timedelta | None = None,
    replayable: bool = False,
    backfill: bool = False,
    rebuild: Rebuild | None = None,
) -> Callable[[BatchHandler], BatchHandler]:
    """The handler gets a batch of events, in the transaction that marks them as handled.

    The name is stored, so it must stay. A new subscriber starts at the present; with `backfill` it
    starts at the oldest retained event. `replayable` lets staff ask for those events later, when
    they arrive after newer ones. Neither is for a handler that issues invoices or moves money.
    """

    def declare(handler: BatchHandler) -> BatchHandler:
        def handle(envelopes: Sequence[Envelope]) -> None:
            batch = Handling(envelopes, open_all(envelopes))
            with caused_by(batch):
                handler(batch)

        _add(
            name,
            to,
            handle=handle,
            batch_size=batch_size,
            timeout=timeout,
            replayable=replayable or backfill,
            backfill=backfill,
            rebuild=rebuild,
        )
        return handler

    return declare


def outside_subscriber(
    name: str,
    *,
    to: Iterable[type[Event]],
    timeout: timedelta = timedelta(seconds=60),
    deadline_seconds: float | None = None,
    batch_size: int = 1,
    around_batch: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> Callable[[OutsideHandler], OutsideHandler]:
    """For a handler that calls another system: one event at a time, in no transaction.

    After a crash the same event comes again, or up to `batch_size` of them: raise that, for speed,
    in a handler that remembers what it has done. The call must give up well within `timeout`. A
    handler that keeps to a deadline (`kestrel.core.deadlines`) gives that instead.

    The calls of one batch are made within `around_batch()`, so that they can share a connection.
    An error from that is an outage.
    """

    def declare(handler: OutsideHandler) -> OutsideHandler:
        def handle(envelopes: Sequence[Envelope]) -> None:
            with caused_by(Handling(envelopes)):
                handler(envelopes[0].open(), envelopes[0])

        _add(
            name,
            to,
            handle=handle,
            batch_size=batch_size,
            timeout=timeout,
            outside=True,
            deadline_seconds=deadline_seconds,
            around_batch=around_batch,
        )
        return handler

    return declare


def handles(
    kind: type[Command], *, timeout: timedelta | None = None
) -> Callable[[CommandHandler], CommandHandler]:
    """The handler gets one command in a transaction of its own, which also holds the reply.

    A refusal undoes what the handler wrote. Commands of different classes may overtake each other.
    """

    def declare(handler: CommandHandler) -> CommandHandler:
        def answer(commands: Sequence[Command]) -> None:
            for command in commands:
                publish(_reply_to(command, handler))

        subscriber(kind.type_name, to=[kind], batch_size=1, timeout=timeout)(answer)
        return handler

    return declare


def _reply_to(command: Command, handler: Callable[[Command], Mapping[str, str] | None]) -> Reply:
    outcome: dict[str, Any]
    try:
        with transaction.atomic():
            outcome = {"result": dict(handler(command) or {})}
    except Refusal as refusal:
        outcome = {"refusal": refusal.code, "detail": str(refusal)}
    return Reply(
        command=command.type_name, about=command.subject, reply_key=command.reply_key, **outcome
    )


def _add(name: str, kinds: Iterable[type[Event]], **options: Any) -> None:
    types = frozenset(kind.type_name for kind in kinds)
    SUBSCRIBERS.declare(name, Subscriber(name=name, types=types, **options))
