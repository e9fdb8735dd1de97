"""`Idempotency-Key` on every POST of the API.

The whole request runs in one transaction with its key, so the key exists exactly when the data
does. Only successes are kept: after a refusal the same key may be tried again.

A meter file is the exception. One transaction would lock all its meters until its end, and to
import it again only completes it. So its batches commit as ever, and the key follows them.
"""

import hashlib
import io
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import IO

from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from kestrel.access.auth import token_of
from kestrel.access.models import IdempotencyKey, Token
from kestrel.core import limits
from kestrel.core.problems import problem_for
from kestrel.core.refusals import Conflict, Refusal, TooLarge
from kestrel.core.uploads import declared_size
from kestrel.events.monitoring import Counter

LONGEST_KEY = 255
IMPORTS = "/api/v1/imports"
REPLAYS = Counter("idempotent_replays", "Requests that came again, and got the stored answer.")


class BadIdempotencyKey(Refusal):
    status = 400


class KeyReused(Refusal):
    pass


class StillRunning(Conflict):
    pass


class IdempotencyMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        key = request.headers.get("Idempotency-Key")
        if key is None or request.method != "POST" or not request.path.startswith("/api/"):
            return self.get_response(request)
        try:
            token = token_of(request)
            if token is None:
                return self.get_response(request)
            # Each route has its own limit, but the body is read here before a route sees it.
            largest = max(limits.FILE_BYTES, limits.BODY_BYTES, key=lambda limit: limit.most)
            largest.check(declared_size(request), TooLarge)
            with tempfile.SpooledTemporaryFile(max_size=4 * limits.MB) as spool:
                fingerprint = _fingerprint(request, spool)
                with _claimed(token, key, in_batches=request.path == IMPORTS):
                    return self._answer_once(request, token, key, fingerprint)
        except Exception as error:
            return problem_for(request, error)

    def _answer_once(
        self, request: HttpRequest, token: Token, key: str, fingerprint: str
    ) -> HttpResponse:
        if stored := IdempotencyKey.objects.filter(token=token, key=key).first():
            if stored.fingerprint != fingerprint:
                raise KeyReused(f"The Idempotency-Key {key!r} was used for another request.")
            REPLAYS.add(1)
            return HttpResponse(
                bytes(stored.body),
                status=stored.status,
                content_type=stored.content_type,
                headers={"Idempotent-Replayed": "true"},
            )
        response = self.get_response(request)
        if response.status_code >= 400:
            if connection.in_atomic_block:
                transaction.set_rollback(True)
            return response
        IdempotencyKey.objects.create(
            token=token,
            key=key,
            fingerprint=fingerprint,
            status=response.status_code,
            content_type=response["Content-Type"],
            body=response.content,
            created_at=timezone.now(),
        )
        return response


@contextmanager
def _claimed(token: Token, key: str, *, in_batches: bool) -> Iterator[None]:
    """A running request's key is not committed yet, so only a lock can show that it is taken."""
    if not 0 < len(key) <= LONGEST_KEY:
        raise BadIdempotencyKey(f"An Idempotency-Key has 1 to {LONGEST_KEY} characters.")
    with _side_transaction() if in_batches else _own_transaction() as cursor:
        cursor.execute(
            "SELECT pg_try_advisory_xact_lock(hashtextextended(%s, %s))", [key, token.pk]
        )
        if cursor.fetchone() != (True,):
            raise StillRunning(f"A request with Idempotency-Key {key!r} is still running.")
        yield


@contextmanager
def _own_transaction() -> Iterator[CursorWrapper]:
    with transaction.atomic(), connection.cursor() as cursor:
        yield cursor


@contextmanager
def _side_transaction() -> Iterator[CursorWrapper]:
    """On a second connection, to hold a lock while the request's own commits its batches."""
    with closing(connection.copy()) as side, side.cursor() as cursor:
        cursor.execute("BEGIN")
        cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        yield cursor
        cursor.execute("ROLLBACK")


def _fingerprint(request: HttpRequest, spool: IO[bytes]) -> str:
    """Hashes what was asked, and leaves the body to be read again. It may be a large file."""
    cloud_event = sorted((k, v) for k, v in request.META.items() if k.startswith("HTTP_CE_"))
    digest = hashlib.sha256(repr([request.get_full_path(), cloud_event]).encode())
    if request.content_type == "multipart/form-data":
        # The parts, not the bytes: a client picks a new boundary for every attempt.
        digest.update(repr(sorted(request.POST.lists())).encode())
        for _, files in sorted(request.FILES.lists()):
            for file in files:
                for chunk in file.chunks():
                    digest.update(chunk)
                file.seek(0)
    else:
        while chunk := request.read(io.DEFAULT_BUFFER_SIZE * 32):
            digest.update(chunk)
            spool.write(chunk)
        spool.seek(0)
        request._stream, request._read_started = spool, False  # type: ignore[attr-defined, assignment]
    return digest.hexdigest()
