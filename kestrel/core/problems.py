"""Every error under /api/ as an RFC 9457 problem document. Elsewhere, trouble gets a page."""

import logging
import sys
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.core.exceptions import (
    RequestDataTooBig,
    SuspiciousOperation,
    TooManyFieldsSent,
    TooManyFilesSent,
)
from django.db import DataError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string
from django.views import defaults
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError, ValidationErrorContext

from kestrel.core import limits
from kestrel.core.health import outage_behind
from kestrel.core.refusals import Refusal, TooLarge, TooManyRequests, Unavailable

logger = logging.getLogger(__name__)

CONTENT_TYPE = "application/problem+json"
MOST_FIELD_ERRORS = 20
MOST_FAULTS_READ = 50_000
DJANGOS_LIMITS: dict[type, limits.Limit] = {
    RequestDataTooBig: limits.BODY_BYTES,
    TooManyFieldsSent: limits.FORM_FIELDS,
    TooManyFilesSent: limits.FORM_FILES,
}


def problem(status: int, code: str, detail: str, **members: Any) -> HttpResponse:
    document = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "code": code,
        "detail": detail,
    }
    return JsonResponse(document | members, status=status, content_type=CONTENT_TYPE)


def problem_for(request: HttpRequest, error: BaseException) -> HttpResponse:
    if outage := outage_behind(error):
        logger.error("%s %s: %s", request.method, request.path, outage, exc_info=error)
    match error := outage or _as_refusal(error):
        case Refusal():
            return _with_retry(problem(error.status, error.code, str(error)), error)
        case ValidationError():
            return _invalid_fields(error)
        case AuthenticationError():
            response = problem(401, "no_token", "Send a valid token: Authorization: Bearer TOKEN.")
            response["WWW-Authenticate"] = "Bearer"
            return response
        case HttpError():
            cause = f": {error.__cause__}" if error.__cause__ else ""
            return problem(error.status_code, "bad_request", f"{error}{cause}")
        case MultiPartParserError() | SuspiciousOperation():
            return problem(400, "bad_request", str(error))
        case Http404():
            return problem(404, "not_found", str(error))
        case DataError():
            return problem(422, "invalid", str(error).splitlines()[0])
    logger.error("%s %s failed", request.method, request.path, exc_info=error)
    return problem(500, "internal_error", "Kestrel failed; its log has the cause.")


def page_for(
    request: HttpRequest, refusal: TooLarge | Unavailable, size: limits.Limit = limits.FORM_BYTES
) -> HttpResponse:
    """It needs no database. Staff read the cause; customers a text in their own language."""
    context = {
        "for_staff": str(refusal) if request.path.startswith("/admin/") else "",
        "megabytes": size.most // limits.MB,
        "fields": limits.FORM_FIELDS.most,
    }
    page = render_to_string(f"{refusal.status}.html", context)
    return _with_retry(HttpResponse(page, status=refusal.status), refusal)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django's `handler400`."""
    if isinstance(refusal := _as_refusal(exception), TooLarge):
        return page_for(request, refusal)
    return defaults.bad_request(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's `handler500`, which also gets what fails in middleware."""
    error = sys.exception() or Exception()
    if request.path.startswith(("/api/", "/metrics")):
        return problem_for(request, error)
    outage = outage_behind(error)
    return page_for(request, outage) if outage else defaults.server_error(request)


def _as_refusal(error: BaseException) -> BaseException:
    """django-ninja wraps whatever goes wrong while it reads a body."""
    cause = error.__cause__ if isinstance(error, HttpError) else error
    if limit := DJANGOS_LIMITS.get(type(cause)):
        return TooLarge(str(limit))
    return cause if isinstance(cause, Refusal) else error


def _with_retry(response: HttpResponse, refusal: Refusal) -> HttpResponse:
    if isinstance(refusal, TooManyRequests | Unavailable):
        response["Retry-After"] = refusal.retry_after_seconds
    return response


def _invalid_fields(error: ValidationError) -> HttpResponse:
    errors = [
        {"field": _field_name(each["loc"]), "detail": each["msg"].removeprefix("Value error, ")}
        for each in error.errors[:MOST_FIELD_ERRORS]
    ]
    detail = "; ".join(f"{each['field']}: {each['detail']}" for each in errors)
    return problem(422, "invalid", detail, errors=errors)


def _field_name(location: tuple[str | int, ...]) -> str:
    """A body's location starts with "body" and the view's argument, which users never see."""
    source, *path = location
    return ".".join(map(str, path[1:] if source == "body" else path)) or str(source)


class Api(NinjaAPI):
    def validation_error_from_error_contexts(
        self, error_contexts: "list[ValidationErrorContext[Any]]"
    ) -> ValidationError:
        """To spell out a million faults would take far more memory than the body did."""
        faults = sum(each.pydantic_validation_error.error_count() for each in error_contexts)
        if faults > MOST_FAULTS_READ:
            advice = f"{faults:,} values are wrong or missing. Send one item, to see which."
            return ValidationError([{"loc": ("body",), "msg": advice}])
        return super().validation_error_from_error_contexts(error_contexts)


def answer_errors_of(api: NinjaAPI) -> None:
    # Naming each replaces the handler that django-ninja has for it.
    for kind in (Exception, Http404, HttpError, ValidationError, AuthenticationError):
        api.add_exception_handler(kind, problem_for)  # type: ignore[arg-type]


class ProblemMiddleware:
    """Covers what never reaches a route: an unknown path, or a method that it does not take."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        if not request.path.startswith("/api/") or response.get("Content-Type") == CONTENT_TYPE:
            return response
        if response.status_code == 404:
            return problem(404, "not_found", f"There is no {request.path}; see /api/v1/docs.")
        if response.status_code == 405:
            allowed = response["Allow"]
            response = problem(405, "wrong_method", f"{request.path} takes {allowed}.")
            response["Allow"] = allowed
        return response
