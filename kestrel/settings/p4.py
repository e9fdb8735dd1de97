"""Fetching readings from the hub. See docs/reference/p4.md."""

from .environment import env

# The hub's base address, with `https://`. Without it, nothing is fetched.
KESTREL_P4_URL = env.str("KESTREL_P4_URL", default="")

# The supplier's party code, of 13 digits.
KESTREL_P4_PARTY_CODE = env.str("KESTREL_P4_PARTY_CODE", default="")

# A PEM file with the client certificate, followed by its chain.
KESTREL_P4_CERTIFICATE = env.str("KESTREL_P4_CERTIFICATE", default="")

# A PEM file with the certificate's key, unless that is in the certificate's own file.
KESTREL_P4_KEY = env.str("KESTREL_P4_KEY", default="")

# The key's password, if it has one.
KESTREL_P4_KEY_PASSWORD = env.str("KESTREL_P4_KEY_PASSWORD", default="")

# A PEM file with the authorities that vouch for the hub, in place of the system's.
KESTREL_P4_CA = env.str("KESTREL_P4_CA", default="")

# The most questions in one call. A question is one day of one connection.
KESTREL_P4_BATCH = env.int("KESTREL_P4_BATCH", default=1000)

# For how many days a missed day is asked for again.
KESTREL_P4_DAYS_BACK = env.int("KESTREL_P4_DAYS_BACK", default=7)

# For how many days a result that has been read is kept, to be read again.
KESTREL_P4_KEEP_DAYS = env.int("KESTREL_P4_KEEP_DAYS", default=14)

# How long the hub gets for one call, from finding its host to the last byte.
KESTREL_P4_TIMEOUT_SECONDS = env.float("KESTREL_P4_TIMEOUT_SECONDS", default=120)
