"""Paying online. See docs/reference/paying.md."""

from .environment import env

# The payment provider behind "Pay now", such as `mollie`. Without one, customers get a QR code.
KESTREL_PAYMENT_PROVIDER = env.str("KESTREL_PAYMENT_PROVIDER", default="")

# How many seconds a call to the payment provider may take.
KESTREL_PROVIDER_TIMEOUT_SECONDS = env.int("KESTREL_PROVIDER_TIMEOUT_SECONDS", default=10)

# Mollie's API key. Payments with a `test_` key are booked too, so keep that for a trial.
KESTREL_MOLLIE_KEY = env.str("KESTREL_MOLLIE_KEY", default="")

# An organisation access token that may read settlements. Without it, staff enter Mollie's fees.
KESTREL_MOLLIE_ACCESS_TOKEN = env.str("KESTREL_MOLLIE_ACCESS_TOKEN", default="")

# Where Mollie's API is.
KESTREL_MOLLIE_URL = env.str("KESTREL_MOLLIE_URL", default="https://api.mollie.com")
