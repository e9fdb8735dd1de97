"""Which token may call which route."""

from collections.abc import Callable
from functools import wraps

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from ninja.errors import AuthenticationError
from ninja.security import HttpBearer

from kestrel.access.models import Scope, Token
from kestrel.access.tokens import find_token
from kestrel.core.problems import problem_for
from kestrel.core.refusals import Forbidden

View = Callable[[HttpRequest], HttpResponseBase]

TOKEN = "kestrel.token"


class WrongScope(Forbidden):
    pass


class ForeignEan(Forbidden):
    pass


def token_of(request: HttpRequest) -> Token | None:
    """The request's valid token, looked up once."""
    if TOKEN not in request.META:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        request.META[TOKEN] = find_token(secret.strip()) if scheme.lower() == "bearer" else None
    token: Token | None = request.META[TOKEN]
    return token


def allowed_eans(request: HttpRequest) -> frozenset[str] | None:
    """The EANs that the request's token is limited to, or None when it has no limit."""
    token = token_of(request)
    return frozenset(token.eans) if token and token.eans else None


class TokenAuth(HttpBearer):
    """The API's default: a read token may GET, and an admin token may do anything.

    A token that is limited to EANs reaches only routes with one of its own as `{ean}`.
    """

    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        found = token_of(request)
        if found and found.scope != Scope.ADMIN:
            self.check(request, found)
        return found

    def check(self, request: HttpRequest, token: Token) -> None:
        if request.method != "GET":
            raise WrongScope(f"This needs a token of scope admin, not {token.scope}.")
        if token.scope != Scope.READ:
            raise WrongScope(f"This needs a token of scope read or admin, not {token.scope}.")
        ean = request.resolver_match.kwargs.get("ean") if request.resolver_match else None
        if token.eans and ean not in token.eans:
            raise ForeignEan("This token reads only the connections that it is limited to.")


class UploadAuth(TokenAuth):
    """For routes that take readings. They must hold each reading to `allowed_eans`."""

    def check(self, request: HttpRequest, token: Token) -> None:
        if token.scope != Scope.UPLOAD:
            raise WrongScope(f"This needs a token of scope upload or admin, not {token.scope}.")


def token_required(view: View) -> View:
    """The API's default rule, for a plain Django view."""

    @wraps(view)
    def guarded(request: HttpRequest) -> HttpResponseBase:
        try:
            if not TokenAuth()(request):
                raise AuthenticationError
        except (AuthenticationError, Forbidden) as error:
            return problem_for(request, error)
        return view(request)

    return guarded
