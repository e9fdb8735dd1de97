"""A sign-up that led to nothing is not kept. The market's dossiers stay, without the person."""

from datetime import datetime

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from apps.contracts.models import Customer
from apps.switching import queries
from apps.switching.models import MarketNotice, MarketRequest, SignUp
from kestrel.core.periods import DAY
from kestrel.events.sagas.models import Action, Saga
from kestrel.mail.models import Mail


@transaction.atomic
def erase_unfinished(*, now: datetime) -> None:
    never_checked = Q(
        status=SignUp.Status.AWAITING_EMAIL,
        created_at__lt=now - DAY * settings.KESTREL_SIGN_UP_CHECK_DAYS,
    )
    long_over = Q(customer=None, finished_at__lt=now - DAY * settings.KESTREL_SIGN_UP_KEEP_DAYS)
    _erase(SignUp.objects.filter(never_checked | long_over))


@transaction.atomic
def erase_unchecked(signup_id: str) -> None:
    """At once, if its e-mail address has not been checked."""
    _erase(SignUp.objects.filter(pk=signup_id, status=SignUp.Status.AWAITING_EMAIL))


def erase_signups_of(customer: Customer) -> None:
    """Before their e-mail address goes. One that is under way is a new request, and stays."""
    _erase(queries.signups_about(customer).exclude(status=SignUp.Status.REQUESTED))
    _blank(MarketRequest.objects.filter(contract__customer=customer))
    MarketNotice.objects.filter(contract__customer=customer).update(content={})


def _erase(signups: QuerySet[SignUp]) -> None:
    ids = list(signups.select_for_update(of=["self"]).values_list("pk", flat=True))
    _blank(MarketRequest.objects.filter(supply__signup__in=ids))
    Mail.objects.filter(customer_id__in=ids).delete()
    SignUp.objects.filter(pk__in=ids).delete()


def _blank(requests: QuerySet[MarketRequest]) -> None:
    """The market's own words may name someone."""
    Saga.objects.filter(pk__in=requests.values("saga")).update(reason="")
    Action.objects.filter(saga__in=requests.values("saga")).update(detail="")
    requests.update(reason="", needs_attention=False)
