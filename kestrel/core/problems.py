"""Every error under /api/ as an RFC 9457 problem document."""

import logging
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.db import DataError, InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.http.response import HttpResponseBase
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError

from kestrel.core.refusals import Refusal, TooManyRequests

logger = logging.getLogger(__name__)

CONTENT_TYPE = "application/problem+json"
MOST_FIELD_ERRORS = 20


def problem(status: int, code: str, detail: str, **members: Any) -> HttpResponse:
    document = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "code": code,
        "detail": detail,
    }
    return JsonResponse(document | members, status=status, content_type=CONTENT_TYPE)


def problem_for(request: HttpRequest, error: Exception) -> HttpResponse:  # noqa: C901
    match error:
        case Refusal():
            response = problem(error.status, error.code, str(error))
            if isinstance(error, TooManyRequests):
                response["Retry-After"] = error.retry_after_seconds
            return response
        case ValidationError():
            return _invalid_fields(error)
        case AuthenticationError():
            response = problem(401, "no_token", "Send a valid token: Authorization: Bearer TOKEN.")
            response["WWW-Authenticate"] = "Bearer"
            return response
        case RequestDataTooBig() | HttpError(__cause__=RequestDataTooBig()):
            limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20
            return problem(413, "too_large", f"The body is larger than {limit} MB.")
        case HttpError():
            cause = f": {error.__cause__}" if error.__cause__ else ""
            return problem(error.status_code, "bad_request", f"{error}{cause}")
        case MultiPartParserError() | SuspiciousOperation():
            return problem(400, "bad_request", str(error))
        case Http404():
            return problem(404, "not_found", str(error))
        case DataError():
            return problem(422, "invalid", str(error).splitlines()[0])
        case OperationalError() | InterfaceError():
            logger.error("The database failed during %s", request.path, exc_info=error)
            return problem(503, "unavailable", "The database is away or busy. Send it again.")
    logger.error("%s %s failed", request.method, request.path, exc_info=error)
    return problem(500, "internal_error", "Kestrel failed; its log has the cause.")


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
