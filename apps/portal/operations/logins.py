"""Giving customers a way in."""

from datetime import datetime
from hashlib import sha256
from uuid import uuid4

from axes.utils import reset
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from apps.contracts import operations as contracts
from apps.contracts.models import Customer
from apps.portal.logins import LinkTokens, customers_with
from kestrel.core.refusals import Conflict
from kestrel.mail.operations import send_template

SECONDS_BETWEEN_RESETS = 15 * 60


class NoEmailAddress(Conflict):
    pass


class LoginIsStaff(Conflict):
    """A link would hand that account to whoever can change the customer's address."""


@transaction.atomic
def create_login(customer: Customer, password: str) -> User:
    """Or replaces the password of the login that the customer has."""
    user = _user_of(customer)
    if not user.has_usable_password():
        user.email = customer.email
    user.set_password(password)
    user.save(update_fields=["password", "email"])
    lift_login_pause(customer)
    return user


def lift_login_pause(customer: Customer) -> None:
    if customer.email:
        reset(username=customer.email.upper())


@transaction.atomic
def invite(customer: Customer) -> None:
    """Mails a link to choose a password. One that they already have works until then."""
    if not customer.email:
        raise NoEmailAddress(f"Customer {customer.pk} has no e-mail address.")
    if (user := _user_of(customer)).is_staff:
        raise LoginIsStaff(f"The login of customer {customer.pk} is a staff account.")
    _mail_link(customer, user, "invitation", once_per=uuid4().hex)


@transaction.atomic
def request_new_password(*, email: str, now: datetime) -> None:
    """Says nothing about whether the address is known, and cannot be used to flood it."""
    for customer in customers_with(email):
        user = _user_of(customer)
        if user.is_active and not user.is_staff:
            state = (
                f"{int(now.timestamp()) // SECONDS_BETWEEN_RESETS}{user.password}{user.last_login}"
            )
            _mail_link(customer, user, "new_password", once_per=sha256(state.encode()).hexdigest())


def _user_of(customer: Customer) -> User:
    locked = contracts.lock_customer_to_change(customer.pk)
    if locked.user is None:
        locked.user = User.objects.create_user(f"customer-{uuid4().hex}")
        contracts.set_login(customer_id=customer.pk, user_id=locked.user.pk)
    customer.user = locked.user
    return locked.user


def _mail_link(customer: Customer, user: User, template: str, *, once_per: str) -> None:
    address = [urlsafe_base64_encode(str(user.pk).encode()), LinkTokens().make_token(user)]
    send_template(
        template,
        key=f"{template}:{user.pk}:{once_per}",
        customer=customer,
        confidential=True,
        context={
            "link": settings.KESTREL_URL + reverse("portal:choose_password", args=address),
            "days": settings.PASSWORD_RESET_TIMEOUT // (24 * 3600),
        },
    )
