"""OpenTelemetry spans. Without a collector none is made, and a `traceparent` is passed on."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache

import msgspec
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from kestrel.events.envelopes import Envelope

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
