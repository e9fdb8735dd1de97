"""Keeping webhooks away from the network that Kestrel itself is on."""

import socket
from contextlib import suppress
from functools import partial
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from django.conf import settings

from kestrel.core.deadlines import call_within
from kestrel.core.refusals import Refusal

NAT64 = ip_network("64:ff9b::/96")


class BadUrl(Refusal):
    pass


class PrivateAddress(Refusal):
    pass


def check_url(url: str) -> None:
    """A host that cannot be found is let through: each sending checks again."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.username is None and parts.port != 0
        if not (
            usable and parts.hostname and url.isascii() and url.isprintable() and " " not in url
        ):
            raise ValueError("it must be like https://host/path, with no login and no spaces")
        with suppress(OSError):
            seconds = settings.KESTREL_OUTBOUND_TIMEOUT_SECONDS
            call_within(seconds, partial(allowed_addresses, parts.hostname))
    except ValueError as error:
        raise BadUrl(f"That is not a webhook's URL: {error}.") from None


def allowed_addresses(host: str) -> list[str]:
    """Connect to these, not to the name: a second look-up could give another answer."""
    found = [str(a[4][0]) for a in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    if not (settings.KESTREL_WEBHOOKS_ALLOW_PRIVATE or all(map(is_public, found))):
        raise PrivateAddress(
            f"{host} has a private address. To allow that, set KESTREL_WEBHOOKS_ALLOW_PRIVATE=true."
        )
    return found


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if address.is_site_local:
            return False
        translated = IPv4Address(address.packed[-4:]) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not address.is_multicast and not address.is_reserved
