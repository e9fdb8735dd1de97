"""POST /readings, POST /register-readings and POST /meter-exchanges."""

from codecs import BOM_UTF8
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from ninja import Router

from apps.metering import operations
from apps.metering.api import cloud_events
from apps.metering.api.cloud_events import CloudEvent
from apps.metering.api.forms import MeterExchange, Reading, RegisterReading
from apps.metering.schemas import Notice, Run, UploadResult
from kestrel.access.auth import UploadAuth, allowed_eans
from kestrel.core import limits
from kestrel.core.json import TooDeep
from kestrel.core.refusals import Refusal, TooLarge
from kestrel.events.delivery.wakeups import uploads

Item = TypeVar("Item")

router = Router(tags=["Readings"], by_alias=True)

ANSWERS = {200: UploadResult, 207: UploadResult}
KEYS_PER_READING = 16  # with those of its CloudEvent

_reading = msgspec.json.Decoder(Reading).decode
_cloud_event = msgspec.json.Decoder(CloudEvent).decode
_register_reading = msgspec.json.Decoder(RegisterReading).decode


class BadJson(Refusal):
    status = 400


class TooManyReadings(TooLarge):
    pass


def _body(forms: dict[str, type], *, many: bool = True) -> dict[str, Any]:
    """For OpenAPI: each content type takes one of its form, or an array of them."""

    def inlined(node: Any, known: dict[str, Any]) -> Any:
        if isinstance(node, list):
            return [inlined(each, known) for each in node]
        if not isinstance(node, dict):
            return node
        own = known[node["$ref"]] if "$ref" in node else node
        return {key: inlined(value, known) for key, value in own.items()}

    content = {}
    for content_type, form in forms.items():
        (reference,), known = msgspec.json.schema_components([form], ref_template="{name}")
        one = inlined(reference, known)
        schema = {"oneOf": [one, {"type": "array", "items": one}]} if many else one
        content[content_type] = {"schema": schema}
    return {"requestBody": {"required": True, "content": content}}


@router.post(
    "/readings",
    auth=UploadAuth(),
    response=ANSWERS,
    openapi_extra=_body(
        {
            "application/json": Reading,
            "application/cloudevents+json": CloudEvent,
            "application/cloudevents-batch+json": CloudEvent,
        }
    ),
)
@uploads.under_way()
def upload_readings(request: HttpRequest) -> HttpResponse:
    """Interval readings, plain or as CloudEvents. The answer counts quarter-hours."""
    structured, binary = cloud_events.is_structured(request), cloud_events.is_binary(request)

    def parse(item: msgspec.Raw, index: int) -> Run:
        if structured:
            return _cloud_event(item).as_run(index)
        if binary:
            return cloud_events.from_headers(request, item).as_run(index)
        return _reading(item).as_run(index)

    runs, unreadable = _parse_each(request, parse, single=binary and not structured)
    stored = operations.store_readings(runs, only_eans=allowed_eans(request), now=timezone.now())
    return (stored + unreadable).response()


@router.post(
    "/register-readings",
    auth=UploadAuth(),
    response=ANSWERS,
    openapi_extra=_body({"application/json": RegisterReading}),
)
def upload_register_readings(request: HttpRequest) -> HttpResponse:
    """Cumulative readings, which become intervals. The answer counts readings."""
    readings, unreadable = _parse_each(
        request, lambda item, index: _register_reading(item).as_registers(index)
    )
    stored = operations.store_register_readings(
        readings, only_eans=allowed_eans(request), now=timezone.now()
    )
    return (stored + unreadable).response()


@router.post(
    "/meter-exchanges",
    auth=UploadAuth(),
    response=UploadResult,
    openapi_extra=_body({"application/json": MeterExchange}, many=False),
)
def exchange_meter(request: HttpRequest) -> HttpResponse:
    """Both readings are stored, or neither. Send it again to correct it."""
    parsed, unreadable = _parse_each(
        request,
        lambda item, _: msgspec.json.decode(item, type=MeterExchange).as_registers(),
        single=True,
    )
    if not parsed:
        return unreadable.response()
    return operations.exchange_meter(
        *parsed[0], only_eans=allowed_eans(request), now=timezone.now()
    ).response()


def _parse_each(
    request: HttpRequest, parse: Callable[[msgspec.Raw, int], Item], *, single: bool = False
) -> tuple[list[Item], UploadResult]:
    parsed, rejected = [], []
    for index, item in enumerate(_items(request, single=single)):
        try:
            parsed.append(parse(item, index))
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            rejected.append(Notice(index=index, code="invalid", detail=f"{error!s:.200}."))
        except Refusal as refusal:
            rejected.append(Notice.of(refusal, index))
    return parsed, UploadResult(rejected=rejected)


def _items(request: HttpRequest, *, single: bool) -> list[msgspec.Raw]:
    body = request.body.removeprefix(BOM_UTF8).lstrip()
    if body.count(b",") > limits.INTERVALS.most + limits.READINGS.most * KEYS_PER_READING:
        # Then it is past one of the two, and to find out which would take much memory.
        raise TooManyReadings(f"{limits.READINGS} {limits.INTERVALS}")
    try:
        if single or not body.startswith(b"["):
            return [msgspec.json.decode(body, type=msgspec.Raw)]
        items = msgspec.json.decode(body, type=list[msgspec.Raw])
    except msgspec.DecodeError as error:
        raise BadJson(f"The body is not JSON: {error}.") from None
    except RecursionError:
        raise TooDeep(str(limits.JSON_DEPTH)) from None
    limits.READINGS.check(len(items), TooManyReadings)
    return items
