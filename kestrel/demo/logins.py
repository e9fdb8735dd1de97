"""The demo's logins. Their password is no secret: the demo listens on loopback only."""

from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User

from apps.contracts.models import Customer
from apps.portal import operations as portal
from kestrel.access.models import Scope
from kestrel.access.tokens import create_token, find_token
from kestrel.demo.households import HOUSEHOLDS

STAFF = "admin"
PASSWORD = "kestrel-demo"

# Hashing a password is slow on purpose, so only the households with a story get one.
FEATURED = [home for home in HOUSEHOLDS if home.story]


def create_logins() -> None:
    User.objects.create_superuser(STAFF, "admin@example.com", PASSWORD)
    for home in FEATURED:
        portal.create_login(Customer.objects.get(pk=home.customer), PASSWORD)


def token(*, now: datetime) -> str:
    """The database has only its hash, so it is kept in the demo's folder, until it is revoked."""
    file: Path = settings.KESTREL_HOME / "api-token"
    file.touch(mode=0o600)
    if not find_token(file.read_text()):
        file.write_text(create_token(name="demo", scope=Scope.ADMIN, now=now))
    return file.read_text()
