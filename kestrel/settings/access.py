"""Tokens and staff logins. See docs/reference/api.md and docs/reference/admin.md."""

from .environment import env

# How long a repeated POST with the same Idempotency-Key gets the stored answer, in days.
KESTREL_KEEP_KEYS_DAYS = env.int("KESTREL_KEEP_KEYS_DAYS", default=7)

# Staff may always switch two-factor login on for themselves; with this, they must.
KESTREL_REQUIRE_TWO_FACTOR = env.bool("KESTREL_REQUIRE_TWO_FACTOR", default=False)
OTP_TOTP_ISSUER = "Kestrel"
