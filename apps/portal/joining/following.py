"""The pages after signing. Only the mailed link shows what became of a sign-up."""

import re

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from apps.portal import operations
from apps.portal.joining.callers import Caller, public_page
from apps.portal.queries.signups import signup_by_token
from apps.switching import operations as switching
from apps.switching.models import SignUp
from apps.switching.queries import can_withdraw, withdraw_until
from kestrel.access.allowances import take
from kestrel.core import limits
from kestrel.core.refusals import Refusal
from kestrel.mail.models import Mail


@public_page
def sent(caller: Caller) -> HttpResponse:
    if (signup := SignUp.objects.filter(pk=caller.draft.signup_id).first()) is None:
        return redirect("portal:join")
    is_waiting = signup.status == SignUp.Status.AWAITING_EMAIL
    if caller.has_posted and is_waiting:
        take(limits.SIGNUP_MAILS, signup.email, now=caller.now)
        operations.mail_check(signup, again=True)
        messages.success(caller.request, _("We have sent the link again."))
        return redirect("portal:join_sent")
    return _live(caller, "sent", signup, email=signup.email, is_waiting=is_waiting)


@public_page
def follow(caller: Caller, token: str) -> HttpResponse:
    """Opening it changes nothing, since mail filters open links too."""
    if (signup := signup_by_token(token)) is None:
        response = caller.page("expired")
        response.status_code = 404
        return response
    if caller.has_posted:
        try:
            if "withdraw" in caller.request.POST:
                switching.withdraw(signup.pk, now=caller.now)
            else:
                operations.confirm_address(signup.pk, now=caller.now)
        except Refusal:
            messages.error(caller.request, _("This can no longer be done here. Please contact us."))
        return redirect("portal:join_follow", token)
    return _live(
        caller,
        "follow",
        signup,
        signup=signup,
        supplies=signup.supplies.select_related("product", "contract").order_by("pk"),
        can_withdraw=can_withdraw(signup, timezone.localdate(caller.now)),
        withdraw_until=withdraw_until(signup),
        stamp=_stamp(signup),
        stamp_url=reverse("portal:join_stamp", args=[token]),
    )


@never_cache
def stamp(request: HttpRequest, token: str) -> HttpResponse:
    if (signup := signup_by_token(token)) is None:
        raise Http404
    return HttpResponse(_stamp(signup))


def _stamp(signup: SignUp) -> str:
    return f"{signup.status}-{len(_mail_shown(signup))}"


def _live(caller: Caller, template: str, about: SignUp, **context: object) -> HttpResponse:
    inbox = [
        (mail, [link.removeprefix(settings.KESTREL_URL) for link in _own_links(mail.body)])
        for mail in _mail_shown(about)
    ]
    return caller.page(template, inbox=inbox, **context)


def _own_links(text: str) -> list[str]:
    return re.findall(rf"^{re.escape(settings.KESTREL_URL)}/\S*$", text, re.MULTILINE)


def _mail_shown(signup: SignUp) -> list[Mail]:
    """The demo sends no mail, so it shows it."""
    if not settings.KESTREL_IS_DEMO:
        return []
    own = Mail.objects.filter(customer_id__in=[signup.pk, signup.customer_id or signup.pk])
    return list(own.order_by("-created_at"))
