"""A brake on a token that has run wild.

Each web process counts for itself, in memory, so the limit costs no statement; with several
processes a token gets that many times the rate.
"""

from collections.abc import Callable
from math import ceil
from threading import Lock
from time import time

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse

from kestrel.access.auth import token_of
from kestrel.core.problems import problem_for
from kestrel.core.refusals import TooManyRequests

MINUTE = 60
COUNTED = "kestrel.counted"  # `kestrel serve` asks again once a large body has come


class RateLimited(TooManyRequests):
    pass


class RateLimitMiddleware:
    """A bucket per token, which holds a minute's worth of requests and refills evenly."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self.buckets: dict[int, tuple[float, float]] = {}  # how much is left, and since when
        self.lock = Lock()

    def __call__(self, request: HttpRequest) -> HttpResponse:
        limit = settings.KESTREL_REQUESTS_PER_MINUTE
        try:
            is_due = limit and request.path.startswith("/api/") and COUNTED not in request.META
            if is_due and (token := token_of(request)):
                request.META[COUNTED] = True
                self._take(token.pk, limit, now=time())
        except (RateLimited, Error) as error:
            return problem_for(request, error)
        return self.get_response(request)

    def _take(self, token: int, limit: int, *, now: float) -> None:
        with self.lock:
            left, since = self.buckets.get(token, (limit, now))
            left = min(left + max(now - since, 0) * limit / MINUTE, limit)
            self.buckets[token] = (left - 1 if left >= 1 else left), now
        if left < 1:
            raise RateLimited(
                f"A token may make {limit:,} requests a minute; send readings in batches.",
                retry_after_seconds=ceil((1 - left) * MINUTE / limit),
            )
