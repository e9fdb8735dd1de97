"""A request refers to itself, so it stays until the next search for cycles, which is rare here."""

from collections.abc import Callable

from django.http import HttpRequest
from django.http.response import HttpResponseBase


class ForgetBodyMiddleware:
    """Without it, memory grows with every byte that is uploaded until then."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        try:
            return self.get_response(request)
        finally:
            for holder in ("_body", "_stream"):
                vars(request).pop(holder, None)
