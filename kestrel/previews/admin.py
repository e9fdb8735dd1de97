from base64 import b64encode
from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils import timezone, translation

from kestrel.brand.queries import current_brand
from kestrel.core.downloads import download
from kestrel.core.modeladmin import ReadOnlyAdmin
from kestrel.core.override_folder import overrides
from kestrel.core.refusals import Refusal
from kestrel.previews import operations, queries
from kestrel.previews.declaring import MailSample, Sample
from kestrel.previews.models import Preview


@admin.register(Preview)
class PreviewAdmin(ReadOnlyAdmin[Preview]):
    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view
        return [
            path("", view(self.listing), name="previews_preview_changelist"),
            path("<name>/change/", view(self.show), name="previews_preview_change"),
        ]

    def listing(self, request: HttpRequest) -> HttpResponse:
        context = self._context(request) | {"title": "Mails and documents", "opts": None}
        context["samples"] = sorted(queries.samples().values(), key=_is_mail)
        return TemplateResponse(request, "admin/previews/list.html", context)

    def show(self, request: HttpRequest, name: str) -> HttpResponse:
        context, language = self._context(request), request.GET.get("language", "nl")
        if name not in queries.samples() or language not in dict(settings.LANGUAGES):
            raise Http404
        sample = queries.sample(name)
        if request.method == "POST":
            self._send(request, sample, language)
            return redirect(request.get_full_path())
        if "pdf" in request.GET and not _is_mail(sample):
            return download(*operations.attach_sample(f"{language}:{name}"))
        with translation.override(language):
            context |= _shown(sample) | {"placeholders": queries.placeholders(sample).items()}
        context |= {"title": name, "sample": sample, "language": language}
        return TemplateResponse(request, "admin/previews/sample.html", context)

    def _send(self, request: HttpRequest, sample: Sample, language: str) -> None:
        to = getattr(request.user, "email", "")
        try:
            operations.send_sample(sample, language=language, to=to, now=timezone.now())
        except Refusal as refusal:
            self.message_user(request, str(refusal), messages.ERROR)
        else:
            kept = (
                "" if settings.KESTREL_SMTP_URL else " No mail server is set, so it is only kept."
            )
            self.message_user(request, f"Queued for {to}.{kept}")

    def _context(self, request: HttpRequest) -> dict[str, Any]:
        if not self.has_view_permission(request):
            raise PermissionDenied
        own = {"opts": self.opts, "overridden": overrides().files, "languages": settings.LANGUAGES}
        return self.admin_site.each_context(request) | own


def _is_mail(sample: Sample) -> bool:
    return isinstance(sample, MailSample)


def _shown(sample: Sample) -> dict[str, Any]:
    if isinstance(sample, MailSample):
        return {"mail": sample.make(current_brand())}
    return {"pages": [b64encode(each).decode() for each in sample.pictures(current_brand())]}
