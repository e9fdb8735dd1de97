import logging

from kestrel.events.causes import current_cause


class CorrelationFilter(logging.Filter):
    """Adds the correlation id to each line, in place of the request object that Django attaches."""

    def filter(self, record: logging.LogRecord) -> bool:
        request = record.__dict__.pop("request", None)
        of_request = getattr(request, "META", {}).get("kestrel.correlation_id")
        cause = current_cause()
        record.correlation_id = cause.correlation_id if cause else of_request
        return True
