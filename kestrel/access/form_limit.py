"""A page's form is measured before it is read. Only staff send large files."""

from collections.abc import Callable

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from kestrel.core import limits
from kestrel.core.problems import page_for
from kestrel.core.refusals import TooLarge
from kestrel.core.uploads import declared_size

OPEN_TO_FILES = {"/join/own-year/": limits.JOIN_FILE_BYTES}


class FormLimitMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        size = declared_size(request)
        if size > limits.FORM_BYTES.most and not request.path.startswith("/api/"):
            usual = OPEN_TO_FILES.get(request.path, limits.FORM_BYTES)
            limit = limits.FILE_BYTES if request.user.is_staff else usual
            if size > limit.most:
                return page_for(request, TooLarge(str(limit)), limit)
        return self.get_response(request)
