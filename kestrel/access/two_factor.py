"""A code from an authenticator app, after the password, for staff who have set one up."""

from base64 import b32encode, b64encode
from collections.abc import Callable
from urllib.parse import urlencode

import django_otp
from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.decorators import user_passes_test
from django.db import transaction
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django_otp.plugins.otp_totp.models import TOTPDevice

from kestrel.core import qr


class CodeForm(forms.Form):
    code = forms.CharField(
        max_length=10,
        widget=forms.TextInput(
            {"autocomplete": "one-time-code", "inputmode": "numeric", "autofocus": True}
        ),
    )


class TwoFactorMiddleware:
    """Keeps staff on the code's page, whatever they ask for, until they have given it."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        page = reverse("two-factor")
        if request.path not in (page, reverse("admin:logout")) and _owes_code(request):
            return redirect(f"{page}?{urlencode({'next': request.get_full_path()})}")
        return self.get_response(request)


def _owes_code(request: HttpRequest) -> bool:
    if not request.user.is_staff or request.user.is_verified():  # type: ignore[attr-defined]
        return False
    return bool(settings.KESTREL_REQUIRE_TWO_FACTOR or django_otp.user_has_device(request.user))


def switch_off(user: AbstractBaseUser) -> None:
    TOTPDevice.objects.filter(user=user).delete()


@never_cache
@user_passes_test(lambda user: user.is_staff, login_url="admin:login")
@transaction.atomic
def two_factor_page(request: HttpRequest) -> HttpResponseBase:
    """Asks for a code. The first right one also confirms that the app has been set up."""
    device, _ = TOTPDevice.objects.select_for_update().get_or_create(
        user=request.user, defaults={"name": "Authenticator app", "confirmed": False}
    )
    form = CodeForm(request.POST or None)
    if form.is_valid():
        if device.verify_token(form.cleaned_data["code"].replace(" ", "")):
            return _let_in(request, device)
        form.add_error("code", "That code is wrong or used. Wait for the next one.")
    context = {
        "title": "Two-factor login",
        "form": form,
        "is_on": device.confirmed,
        "owes_code": _owes_code(request),
        "site_header": admin.site.site_header,
        "site_title": admin.site.site_title,
    }
    if not device.confirmed:
        context["qr_code"] = b64encode(qr.png(device.config_url)).decode()
        context["secret"] = b32encode(device.bin_key).decode()
    return render(request, "admin/access/two_factor.html", context)


def _let_in(request: HttpRequest, device: TOTPDevice) -> HttpResponseBase:
    if not device.confirmed:
        device.confirmed = True
        device.save()
        messages.success(request, "Two-factor login is on.")
    django_otp.login(request, device)
    wanted = request.GET.get("next", "")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
    return redirect(wanted if is_ours else "admin:index")
