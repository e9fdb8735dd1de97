"""A correlation id for each request, and OpenTelemetry spans for requests and batches.

Without a collector no span is made, and a `traceparent` is passed on.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from uuid import uuid4

import msgspec
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from kestrel.events.messages import Envelope
from kestrel.events.monitoring.causes import Cause, caused_by

_propagator = TraceContextTextMapPropagator()


@cache
def tracer() -> trace.Tracer:
    if not settings.KESTREL_TRACES_URL:
        return trace.NoOpTracer()
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        raise ImproperlyConfigured("To export traces, install kestrel[tracing].") from None
    provider = TracerProvider(resource=Resource.create({"service.name": "kestrel"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(settings.KESTREL_TRACES_URL)))
    return provider.get_tracer("kestrel")


def context_of(traceparent: str | None) -> Context:
    """Empty when the header is missing or malformed."""
    return _propagator.extract({"traceparent": traceparent or ""})


def traceparent_of(span: trace.Span) -> str | None:
    headers: dict[str, str] = {}
    _propagator.inject(headers, trace.set_span_in_context(span))
    return headers.get("traceparent")


@contextmanager
def handling(subscriber: str, envelopes: Sequence[Envelope]) -> Iterator[Sequence[Envelope]]:
    """A span in each trace that the batch has events from, not one per event.

    It gives the envelopes with that span as their parent, for what the handler publishes.
    """
    if not settings.KESTREL_TRACES_URL:
        yield envelopes
        return
    with ExitStack() as spans:
        children = {}
        for parent in {each.traceparent for each in envelopes}:
            span = tracer().start_span(
                f"process {subscriber}",
                context_of(parent),
                trace.SpanKind.CONSUMER,
                {
                    "messaging.system": "kestrel",
                    "messaging.consumer.group.name": subscriber,
                    "messaging.batch.message_count": len(envelopes),
                },
            )
            children[parent] = traceparent_of(spans.enter_context(trace.use_span(span, True)))
        yield [msgspec.structs.replace(e, traceparent=children[e.traceparent]) for e in envelopes]


HEADER = "X-Correlation-ID"
USABLE_ID = re.compile(r"[\w.:-]{1,100}", re.ASCII)


class CorrelationMiddleware:
    """Ties a request to its events and log lines, by the caller's id, the trace's, or a new one."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response
        self.tracer = tracer()

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        headers = request.headers
        parent = context_of(
            headers.get("traceparent") or headers.get("ce-traceparent", "").strip('"')
        )
        with self.tracer.start_as_current_span(
            str(request.method), parent, SpanKind.SERVER
        ) as span:
            chosen = headers.get(HEADER) or headers.get("ce-correlationid", "").strip('"')
            if not USABLE_ID.fullmatch(chosen):
                chosen = f"{span.get_span_context().trace_id or uuid4().int:032x}"
            with caused_by(Cause(chosen, traceparent=traceparent_of(span))):
                response = self.get_response(request)
            if request.resolver_match:
                span.update_name(f"{request.method} /{request.resolver_match.route}")
            span.set_attribute("http.response.status_code", response.status_code)
            if response.status_code >= 500:
                span.set_status(StatusCode.ERROR)
        # Django logs a failed request only after the last middleware has returned.
        request.META["kestrel.correlation_id"] = response[HEADER] = chosen
        return response
