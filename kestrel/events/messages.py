"""What travels over the bus: events, commands and replies, and the envelope round each."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from itertools import groupby
from operator import attrgetter
from textwrap import shorten
from typing import Any, ClassVar, dataclass_transform
from uuid import UUID

import msgspec
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

EVENT_CLASSES: dict[str, type["Event"]] = {}


class Unavailable(Exception):
    """Something that a handler needs is away. The subscriber waits, and no event is blamed."""

    def __init__(self, *args: object, retry_after: timedelta | None = None) -> None:
        """With `retry_after` all its partitions wait together, and at least that long."""
        super().__init__(*args)
        self.retry_after = retry_after


class Gone(Unavailable):
    """The other system wants no more. The subscriber is paused, until staff resume it."""


class _KeywordOnly(msgspec.StructMeta):
    """Of a struct's options, `kw_only` is the one that subclasses do not inherit."""

    def __new__(cls, *definition: Any, **options: Any) -> Any:
        options["kw_only"] = True
        return super().__new__(cls, *definition, **options)


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(msgspec.field,))
class Event(msgspec.Struct, metaclass=_KeywordOnly, frozen=True, rename="camel"):
    """Something that has happened, named in the past tense.

    The class's name is public: `FinalReadingRecorded` goes out as `final_reading.recorded`.
    """

    type_name: ClassVar[str]
    schema_version: ClassVar[int] = 1

    def __init_subclass__(cls, **options: Any) -> None:
        if cls.__name__ == "Command" or cls.__name__.startswith("_"):
            return
        cls.type_name = cls._name_from(re.sub(r"(?<=.)(?=[A-Z])", "_", cls.__name__).lower())
        if EVENT_CLASSES.setdefault(cls.type_name, cls) is not cls:
            raise ImproperlyConfigured(f"Two events are called {cls.__name__}.")

    @classmethod
    def _name_from(cls, words: str) -> str:
        return ".".join(words.rsplit("_", 1))

    @property
    def subject(self) -> str:
        """What it is about. A subscriber sees one subject's events in the order of commit."""
        raise NotImplementedError(f"{type(self).__name__} needs a `subject` property.")

    @classmethod
    def upgrade(cls, data: dict[str, Any], version: int) -> dict[str, Any]:
        """The data of an earlier `schema_version`, in the present form."""
        return data


class Command(Event):
    """A request to exactly one handler, named in the imperative. A `Reply` answers it."""

    reply_key: str = ""
    """Comes back in the reply, so that the sender can tell which request is answered."""

    @classmethod
    def _name_from(cls, words: str) -> str:
        return f"command.{words}"


class Reply(Event):
    """A command was carried out, or refused. It has the command's subject."""

    command: str
    about: str
    reply_key: str
    result: dict[str, str] = msgspec.field(default_factory=dict)
    refusal: str | None = None
    detail: str = ""

    @classmethod
    def _name_from(cls, words: str) -> str:
        return "command.answered"

    @property
    def subject(self) -> str:
        return self.about

    @property
    def refused(self) -> bool:
        return self.refusal is not None


TYPE_PREFIX = "com.example.kestrel."
CONTENT_TYPE = "application/cloudevents+json"
NUMBER_BITS = 62


class Envelope(msgspec.Struct, frozen=True, gc=False):
    number: int
    type: str
    schema_version: int
    subject: str
    data: bytes
    published_at: datetime
    correlation_id: str
    causation_id: UUID | None
    traceparent: str | None

    @property
    def id(self) -> UUID:
        """A version 7 UUID of the time and the number, since a restore hands numbers out again."""
        milliseconds = int(self.published_at.timestamp() * 1000)
        return UUID(int=milliseconds << 80 | 7 << 76 | 2 << NUMBER_BITS | self.number)

    @property
    def gist(self) -> str:
        """Its data on one line, for people to tell it from the subject's other events."""
        fields = msgspec.json.decode(self.data).items()
        told = ", ".join(
            f"{name} {value}" for name, value in fields if value not in (self.subject, "", None)
        )
        return shorten(told, 160, placeholder=" …")

    def open(self) -> Event:
        return decode(self.type, self.schema_version, self.data)

    def as_cloud_event(self) -> dict[str, Any]:
        """For msgspec to encode: `data` is JSON already."""
        optional = {"causationid": self.causation_id, "traceparent": self.traceparent}
        return {
            "specversion": "1.0",
            "id": self.id,
            "source": settings.KESTREL_URL,
            "type": TYPE_PREFIX + self.type,
            "subject": self.subject,
            "time": self.published_at.astimezone(UTC),
            "datacontenttype": "application/json",
            "schemaversion": self.schema_version,
            "correlationid": self.correlation_id,
            **{name: value for name, value in optional.items() if value},
            "data": msgspec.Raw(self.data),
        }

    def as_json(self) -> bytes:
        return msgspec.json.encode(self.as_cloud_event())


COLUMNS = ", ".join(("id", *Envelope.__struct_fields__[1:]))


def number_in(event_id: UUID) -> int:
    return event_id.int % (1 << NUMBER_BITS)


def open_all(envelopes: Iterable[Envelope]) -> list[Event]:
    """Each subscriber opens its own, so none sees what another does to a list in an event."""
    events: list[Event] = []
    for (name, version), alike in groupby(envelopes, attrgetter("type", "schema_version")):
        kind = EVENT_CLASSES[name]
        if version == kind.schema_version:
            events += map(msgspec.json.Decoder(kind).decode, map(attrgetter("data"), alike))
        else:
            events += map(Envelope.open, alike)
    return events


def decode(type_name: str, version: int, data: bytes) -> Event:
    kind = EVENT_CLASSES[type_name]
    if version == kind.schema_version:
        return msgspec.json.decode(data, type=kind)
    if version > kind.schema_version:
        raise Unavailable(f"Version {version} of {type_name} needs newer code than this.")
    return msgspec.convert(kind.upgrade(msgspec.json.decode(data), version), kind)
