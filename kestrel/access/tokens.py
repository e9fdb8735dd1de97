"""Making, finding and revoking API tokens."""

import hashlib
import re
import secrets
from collections.abc import Collection
from datetime import datetime

from django.db.models import QuerySet

from kestrel.access.models import Scope, Token
from kestrel.core.refusals import Refusal


class BadToken(Refusal):
    pass


def create_token(*, name: str, scope: Scope, eans: Collection[str] = (), now: datetime) -> str:
    """Returns the secret, which cannot be looked up again."""
    if not 0 < len(name.strip()) <= 100:
        raise BadToken("A token needs a name of at most 100 characters.")
    if eans and scope == Scope.ADMIN:
        raise BadToken("An admin token cannot be limited to EANs; take scope upload or read.")
    for ean in eans:
        if not re.fullmatch(r"[0-9]{18}", ean):
            raise BadToken(f"{ean!r} is not an EAN of 18 digits.")
    secret = f"kst_{secrets.token_urlsafe(32)}"
    Token.objects.create(
        name=name, scope=scope, eans=sorted(set(eans)), digest=_digest(secret), created_at=now
    )
    return secret


def find_token(secret: str) -> Token | None:
    return Token.objects.filter(digest=_digest(secret), revoked_at=None).first()


def revoke_tokens(tokens: QuerySet[Token], *, now: datetime) -> int:
    return tokens.filter(revoked_at=None).update(revoked_at=now)


def _digest(secret: str) -> str:
    # A fast hash is enough: unlike a password, 256 random bits cannot be guessed.
    return hashlib.sha256(secret.encode()).hexdigest()
