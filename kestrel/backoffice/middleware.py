"""Where the admin's pages differ from the portal's."""

from collections.abc import Callable

from csp.decorators import csp_update
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils import translation

# Django's admin has inline styles, and the two-factor page an inline image. Scripts stay barred.
ALSO_ALLOWED = {"style-src": ["'self'", "'unsafe-inline'"], "img-src": ["'self'", "data:"]}


class AdminMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if not request.path.startswith(reverse("admin:index")):
            return self.get_response(request)
        translation.activate("en")  # Its own texts are English, so Django's follow suit.
        return csp_update(ALSO_ALLOWED)(self.get_response)(request)
