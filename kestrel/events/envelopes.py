"""A stored event with all that is known about it, and its form as a CloudEvent."""

from datetime import UTC, datetime
from textwrap import shorten
from typing import Any
from uuid import UUID

import msgspec
from django.conf import settings

from kestrel.events.messages import EVENT_CLASSES, Event, Unavailable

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


def decode(type_name: str, version: int, data: bytes) -> Event:
    kind = EVENT_CLASSES[type_name]
    if version == kind.schema_version:
        return msgspec.json.decode(data, type=kind)
    if version > kind.schema_version:
        raise Unavailable(f"Version {version} of {type_name} needs newer code than this.")
    return msgspec.convert(kind.upgrade(msgspec.json.decode(data), version), kind)
