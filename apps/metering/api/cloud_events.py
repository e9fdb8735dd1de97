"""Readings inside CloudEvents 1.0, in the structured, batch and binary modes of HTTP."""

import re
from typing import Annotated, Literal
from urllib.parse import unquote

import msgspec
from django.http import HttpRequest

from apps.metering.api.forms import Reading
from apps.metering.schemas import Run
from kestrel.core.refusals import Refusal

QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"?')

Text = Annotated[str, msgspec.Meta(min_length=1)]


class NoData(Refusal):
    pass


class BadHeader(Refusal):
    pass


class CloudEvent(msgspec.Struct):
    specversion: Literal["1.0"]
    type: Literal["com.example.kestrel.reading.received"]
    source: Text
    id: Text
    time: str | None = None
    data: Reading | None = None
    data_base64: bytes | None = None

    def as_run(self, index: int) -> Run:
        reading = self.data
        if self.data_base64:
            reading = msgspec.json.decode(self.data_base64, type=Reading)
        if reading is None:
            raise NoData("The CloudEvent has no reading as its data.")
        reading.recorded_at = self.time or reading.recorded_at
        return reading.as_run(index, (self.source, self.id))


def is_structured(request: HttpRequest) -> bool:
    """Many senders leave the content type at application/json."""
    declared = (request.content_type or "").startswith("application/cloudevents")
    return declared or b'"specversion"' in request.body


def is_binary(request: HttpRequest) -> bool:
    return any(f"ce-{name}" in request.headers for name in ("specversion", "id", "source", "type"))


def from_headers(request: HttpRequest, data: msgspec.Raw) -> CloudEvent:
    attributes = {
        name.lower().removeprefix("ce-"): _header_value(value)
        for name, value in request.headers.items()
        if name.lower().startswith("ce-")
    }
    reading = msgspec.json.decode(data, type=Reading)
    return msgspec.convert(attributes | {"data": reading}, CloudEvent)


def _header_value(text: str) -> str:
    """Quotes and their backslashes go first, then percent-encoding (HTTP binding, 3.1.3.2)."""
    text = QUOTED.sub(lambda quoted: re.sub(r"\\(.)", r"\1", quoted[1]), text)
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:
        raise BadHeader("A ce- header has percent-encoding that is not UTF-8.") from None
