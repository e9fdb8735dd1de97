"""How often someone who has no login may do something. All web processes count together."""

from contextlib import suppress
from datetime import datetime, timedelta
from ipaddress import IPv6Address, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from kestrel.core import sql
from kestrel.core.limits import Limit
from kestrel.core.refusals import TooManyRequests

HOUR = timedelta(hours=1)

# An hour starts with its first use.
COUNT = """
    INSERT INTO access_tally AS tally (key, since, count) VALUES (%(key)s, %(now)s, 1)
    ON CONFLICT (key) DO UPDATE SET
        since = CASE WHEN tally.since > %(hour_ago)s THEN tally.since ELSE %(now)s END,
        count = CASE WHEN tally.since > %(hour_ago)s THEN tally.count + 1 ELSE 1 END
    RETURNING since, count
"""


class TooOften(TooManyRequests):
    pass


def take(per_hour: Limit, who: str, *, now: datetime) -> None:
    """Counts one, under a keyed hash of `who`."""
    key = salted_hmac(per_hour.message, who.casefold(), algorithm="sha256").hexdigest()
    [(since, count)] = sql.run(COUNT, key=key, now=now, hour_ago=now - HOUR)
    if count > per_hour.most:
        wait = since + HOUR - now
        raise TooOften(str(per_hour), retry_after_seconds=int(wait.total_seconds()) + 1)


def client_of(request: HttpRequest) -> str:
    """Its address, by the word of the proxy where there must be one. One home has a whole /64."""
    address = request.META.get("REMOTE_ADDR", "")
    if settings.SECURE_PROXY_SSL_HEADER:
        address = request.headers.get("X-Forwarded-For", address).rpartition(",")[2].strip()
    with suppress(ValueError):
        if isinstance(parsed := ip_address(address), IPv6Address):
            return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return str(address)
