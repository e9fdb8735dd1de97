"""The pages that need no login."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import views as auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.portal import operations
from apps.portal.forms.login import LoginForm, ResetForm
from apps.portal.logins import BACKEND, LinkTokens

log_in = auth.LoginView.as_view(
    next_page="portal:home", template_name="portal/login/login.html", form_class=LoginForm
)
log_out = auth.LogoutView.as_view(next_page="portal:login")


def reset(request: HttpRequest) -> HttpResponse:
    form = ResetForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        operations.request_new_password(email=form.cleaned_data["email"], now=timezone.now())
        messages.success(request, _("If we know that address, a link is on its way to it."))
        return redirect("portal:login")
    return render(request, "portal/login/reset.html", {"form": form})


class ChoosePassword(auth.PasswordResetConfirmView):
    template_name = "portal/login/choose_password.html"
    token_generator = LinkTokens()
    post_reset_login = True
    post_reset_login_backend = BACKEND
    success_url = reverse_lazy("portal:home")

    def form_valid(self, form: Any) -> HttpResponse:
        operations.lift_login_pause(form.user.customer)
        form.user.email = form.user.customer.email  # The link proves that they read it.
        messages.success(self.request, _("Your password is saved."))
        return super().form_valid(form)
