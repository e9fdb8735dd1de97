"""Who a password or a mailed link belongs to."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from apps.contracts.models import Customer

BACKEND = "apps.portal.logins.CustomerBackend"

# Each password check is slow on purpose, so an address that many customers share is cut short.
MOST_CUSTOMERS_PER_ADDRESS = 5


def customers_with(email: str) -> QuerySet[Customer]:
    found = Customer.objects.filter(email__iexact=email).select_related("user")
    return found.order_by("pk")[:MOST_CUSTOMERS_PER_ADDRESS]


def accounts_of(user: User) -> list[Customer]:
    """The login's own customer first, then the others with the address that it has proved to read.

    That address is `user.email`. Changing a customer's address therefore opens no other account.
    """
    shared = Q(email__iexact=user.email) & ~Q(user__is_active=False) if user.email else Q()
    found = sorted(Customer.objects.filter(Q(user=user) | shared), key=lambda each: each.pk)
    own = [each for each in found if each.user_id == user.pk]
    if not own or own[0].email.casefold() != user.email.casefold():
        return own
    return own + [each for each in found if each not in own]


class CustomerBackend(ModelBackend):
    """Goes by the customer's present e-mail address, so that there is no copy to keep in step."""

    def authenticate(
        self,
        request: HttpRequest | None,
        username: str | None = None,
        password: str | None = None,
        **others: Any,
    ) -> User | None:
        if not username or not password:
            return None
        users = [customer.user for customer in customers_with(username) if customer.user]
        if not users:
            make_password(password)  # so that the time taken does not tell who is a customer
        return next((u for u in users if u.is_active and u.check_password(password)), None)


class LinkTokens(PasswordResetTokenGenerator):
    """A link also stops working when the address that it went to is no longer the customer's."""

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        address = Customer.objects.filter(user=user).values_list("email", flat=True).first()
        return f"{super()._make_hash_value(user, timestamp)}{address}"


def guessed_account(request: HttpRequest, credentials: Mapping[str, str] | None) -> str:
    """What the brake on guessing counts by. Changing the case does not start a new count."""
    return ((credentials or request.POST).get("username") or "").strip().upper()
