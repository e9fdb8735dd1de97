"""HTTPS. A `KESTREL_URL` that starts with https switches all production security on."""

from .environment import env
from .site import KESTREL_URL

if KESTREL_URL.startswith("https://"):
    # The proxy in front must set this header itself, whatever the browser sent.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = KESTREL_URL.split("/")[2]
    SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]  # probes call a process directly
    SESSION_COOKIE_SECURE = True
    CSRF_COOKIE_SECURE = True
    CSRF_TRUSTED_ORIGINS = [f"https://{SECURE_SSL_HOST}"]

    # How long browsers refuse plain HTTP for this host and the names below it: a year, with consent
    # to preloading. 0 switches it off.
    SECURE_HSTS_SECONDS = env.int("KESTREL_HSTS_SECONDS", default=31_536_000)
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_HSTS_PRELOAD = True
