"""The demo's logins. Their password is no secret: the demo listens on loopback only."""

from datetime import datetime

from django.contrib.auth.models import User

from apps.contracts.models import Customer
from apps.portal import operations as portal
from kestrel.access.models import Scope
from kestrel.access.tokens import create_token
from kestrel.demo.households import HOUSEHOLDS

STAFF = "admin"
PASSWORD = "kestrel-demo"

# Hashing a password is slow on purpose, so only the households with a story get one.
FEATURED = [home for home in HOUSEHOLDS if home.story]


def create_logins() -> None:
    User.objects.create_superuser(STAFF, "admin@example.com", PASSWORD)
    for home in FEATURED:
        portal.create_login(Customer.objects.get(pk=home.customer), PASSWORD)


def new_token(*, now: datetime) -> str:
    """One for each start, since only a token's hash is kept."""
    return create_token(name="demo", scope=Scope.ADMIN, now=now)
