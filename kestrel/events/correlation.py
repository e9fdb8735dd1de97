"""Gives each request the id that ties its events, their effects and its log lines together."""

import re
from collections.abc import Callable
from uuid import uuid4

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from opentelemetry.trace import SpanKind, StatusCode

from kestrel.events import tracing
from kestrel.events.causes import Cause, caused_by

HEADER = "X-Correlation-ID"
USABLE_ID = re.compile(r"[\w.:-]{1,100}", re.ASCII)


class CorrelationMiddleware:
    """The id is the caller's own, or else that of the trace, or else a new one."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response
        self.tracer = tracing.tracer()

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        headers = request.headers
        parent = tracing.context_of(headers.get("traceparent") or headers.get("ce-traceparent"))
        with self.tracer.start_as_current_span(
            str(request.method), parent, SpanKind.SERVER
        ) as span:
            chosen = headers.get(HEADER) or headers.get("ce-correlationid", "")
            if not USABLE_ID.fullmatch(chosen):
                chosen = f"{span.get_span_context().trace_id or uuid4().int:032x}"
            with caused_by(Cause(chosen, traceparent=tracing.traceparent_of(span))):
                response = self.get_response(request)
            if request.resolver_match:
                span.update_name(f"{request.method} /{request.resolver_match.route}")
            span.set_attribute("http.response.status_code", response.status_code)
            if response.status_code >= 500:
                span.set_status(StatusCode.ERROR)
        # Django logs a failed request only after the last middleware has returned.
        request.META["kestrel.correlation_id"] = response[HEADER] = chosen
        return response
