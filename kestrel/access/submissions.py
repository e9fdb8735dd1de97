"""A form that is sent twice counts once, in the admin and the portal.

Django masks the CSRF token anew for each page, so a page and its values together name one
submission. The first request claims that name; a second waits for it and gets the same answer.
The claim is committed before the work starts, as some forms need several transactions. So after a
crash the work is not tried again, and the sender is told to look.
"""

import time
from collections.abc import Callable
from hashlib import sha256
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.utils import timezone
from django.utils.translation import gettext as _

from kestrel.access.models import Submission
from kestrel.core.forms.consequences import PREVIEW
from kestrel.core.modeladmin.changes import CHANGED

CLAIM = "kestrel.submission"
PAUSE_SECONDS = 0.1
MOST_PAUSES = 300


class SubmitOnceMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        if claim := request.META.get(CLAIM):
            _settle(claim, request, response)
        return response

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponseBase | None:
        if not _is_a_form(request):
            return None
        fingerprint = _fingerprint(request)
        for _pause in range(MOST_PAUSES):
            first, is_ours = Submission.objects.get_or_create(
                fingerprint=fingerprint, defaults={"created_at": timezone.now()}
            )
            if is_ours:
                request.META[CLAIM] = first
                return None
            if first.led_to:
                for level, text in first.said:
                    messages.add_message(request, level, text)
                messages.info(request, _("This was sent twice, and counted once."))
                return HttpResponseRedirect(first.led_to)
            time.sleep(PAUSE_SECONDS)
        text = _("This was sent before, and has no answer yet. Check before you send it again.")
        messages.warning(request, text)
        return HttpResponseRedirect(request.get_full_path())


def _is_a_form(request: HttpRequest) -> bool:
    return (
        request.method == "POST"
        and not request.path.startswith("/api/")
        and request.user.is_authenticated
        and "csrfmiddlewaretoken" in request.POST
        and PREVIEW not in request.POST
    )


def _fingerprint(request: HttpRequest) -> str:
    asked = [request.user.pk, request.get_full_path(), sorted(request.POST.lists())]
    digest = sha256(repr(asked).encode())
    for name in sorted(request.FILES):
        for file in request.FILES.getlist(name):
            for chunk in file.chunks():
                digest.update(chunk)
            file.seek(0)
    return digest.hexdigest()


def _settle(claim: Submission, request: HttpRequest, response: HttpResponseBase) -> None:
    """A form that came back, a download and a cookie may all be asked for again."""
    done = "Location" in response or (CHANGED in request.META and response.status_code == 200)
    if not done or response.cookies or "Content-Disposition" in response:
        claim.delete()
        return
    claim.led_to = response.get("Location", request.get_full_path())
    if "Location" in response:
        waiting: Any = messages.get_messages(request)
        claim.said = [(each.level, str(each)) for each in waiting]
        waiting.used = False
    claim.save()
