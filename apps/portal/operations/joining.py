"""From a visitor's first answer to their checked e-mail address."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django.urls import reverse

from apps.portal.models import Draft
from apps.portal.queries.signups import token_for
from apps.portal.wording import trade_name
from apps.switching import operations as switching
from apps.switching.models import SignUp
from apps.switching.schemas import SignUpIn
from kestrel.brand.queries import current_brand
from kestrel.mail.operations import send_template


def keep_answers(draft: Draft, answers: Mapping[str, Any], *, now: datetime) -> None:
    if (changed := draft.answers | dict(answers)) != draft.answers:
        draft.answers, draft.is_as_signed = changed, False
    draft.changed_at = now
    draft.save()


@transaction.atomic
def sign_draft(draft_id: UUID, form: SignUpIn, *, now: datetime) -> None:
    """Twice counts once. After a change, as of a mistyped address, it replaces the first."""
    draft = Draft.objects.select_for_update().get(pk=draft_id)
    if draft.is_as_signed:
        return
    switching.erase_unchecked(draft.signup_id)
    signup = switching.submit(form, now=now)
    draft.signup_id, draft.is_as_signed, draft.changed_at = signup.pk, True, now
    draft.save()
    mail_check(signup)


def mail_check(signup: SignUp, *, again: bool = False) -> None:
    """It has nothing that the visitor typed, since they may have given a stranger's address."""
    link = settings.KESTREL_URL + reverse("portal:join_follow", args=[token_for(signup)])
    send_template(
        "check_address",
        key=f"check-address:{signup.pk}:{uuid4().hex if again else ''}",
        customer=signup,
        confidential=True,
        context={"link": link, "name": trade_name(current_brand())},
    )


@transaction.atomic
def confirm_address(signup_id: str, *, now: datetime) -> None:
    Draft.objects.filter(signup_id=signup_id).update(answers={})
    switching.verify_email(signup_id, now=now)


def erase_old_drafts(*, now: datetime) -> None:
    Draft.objects.filter(changed_at__lt=now - Draft.KEPT_FOR).delete()
