"""A page's form is measured before it is read. Only staff send files."""

from collections.abc import Callable

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from kestrel.core import limits
from kestrel.core.problems import page_for
from kestrel.core.refusals import TooLarge
from kestrel.core.uploads import declared_size


class FormLimitMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        size = declared_size(request)
        if size > limits.FORM_BYTES.most and not request.path.startswith("/api/"):
            limit = limits.FILE_BYTES if request.user.is_staff else limits.FORM_BYTES
            if size > limit.most:
                return page_for(request, TooLarge(str(limit)))
        return self.get_response(request)
