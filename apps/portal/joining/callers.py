"""Every public page starts here: it is counted against its caller's allowance, and never cached."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache

from apps.portal import operations
from apps.portal.joining.answers import Answers
from apps.portal.models import Draft
from apps.switching.queries import is_practice
from kestrel.access.allowances import TooOften, client_of, take
from kestrel.core import limits

Arguments = ParamSpec("Arguments")

COOKIE = "draft"


@dataclass(frozen=True)
class Caller:
    request: HttpRequest
    now: datetime = field(default_factory=timezone.now)

    @cached_property
    def draft(self) -> Draft:
        """Not stored until there is an answer to keep."""
        key = self.request.get_signed_cookie(COOKIE, default=None)
        return (Draft.objects.filter(pk=key).first() if key else None) or Draft()

    @property
    def answers(self) -> Answers:
        return Answers(self.draft, timezone.localdate(self.now))

    @property
    def has_posted(self) -> bool:
        return self.request.method == "POST"

    def take(self, limit: limits.Limit) -> None:
        take(limit, client_of(self.request), now=self.now)

    def keep(self, **answers: Any) -> None:
        operations.keep_answers(self.draft, answers, now=self.now)

    def page(self, template: str, **context: Any) -> HttpResponse:
        frame = {"frame": "joining", "is_practice": is_practice()}
        return TemplateResponse(self.request, f"portal/join/{template}.html", frame | context)


def public_page(
    view: Callable[Concatenate[Caller, Arguments], HttpResponseBase],
) -> Callable[..., HttpResponseBase]:
    @never_cache
    @wraps(view)
    def counted(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not settings.KESTREL_JOIN:
            raise Http404
        caller = Caller(request)
        try:
            caller.take(limits.JOIN_PAGES)
            response = view(caller, *args, **kwargs)
        except TooOften as refusal:
            response = caller.page("too_often", minutes=refusal.retry_after_seconds // 60 + 1)
            response.status_code = refusal.status
            response["Retry-After"] = refusal.retry_after_seconds
        if caller.has_posted and caller.draft.changed_at:
            response.set_signed_cookie(
                COOKIE,
                str(caller.draft.pk),
                max_age=Draft.KEPT_FOR,
                path=reverse("portal:join"),
                secure=settings.SESSION_COOKIE_SECURE,
                httponly=True,
                samesite="Lax",
            )
        return response

    return counted
