"""Outgoing mail."""

from .environment import env

# smtp://host:25, smtp+tls://user:password@host:587 or smtp+ssl://user:password@host:465.
# Without it nothing is sent, and staff read the mail in the admin.
KESTREL_SMTP_URL = env.str("KESTREL_SMTP_URL", default="")
if KESTREL_SMTP_URL:
    globals().update(env.email_url_config(KESTREL_SMTP_URL))

DEFAULT_FROM_EMAIL = env.str("KESTREL_MAIL_FROM", default="Kestrel <kestrel@localhost>")
EMAIL_TIMEOUT = 10
