"""Outgoing mail."""

from .environment import env

# `smtp://host:25`, `smtp+tls://user:password@host:587` or `smtp+ssl://user:password@host:465`.
# Without it nothing is sent, and staff read the mail in the admin.
KESTREL_SMTP_URL = env.str("KESTREL_SMTP_URL", default="")
if KESTREL_SMTP_URL:
    _backend = "kestrel.mail.smtp.Backend" if KESTREL_SMTP_URL.startswith("smtp") else None
    globals().update(env.email_url_config(KESTREL_SMTP_URL, _backend))

# The sender of all mail.
DEFAULT_FROM_EMAIL = env.str("KESTREL_MAIL_FROM", default="Kestrel <kestrel@localhost>")
# How long the mail server gets for one mail, from finding its host to its last answer.
EMAIL_TIMEOUT = env.float("KESTREL_SMTP_TIMEOUT_SECONDS", default=30)
