"""Market prices. See docs/reference/market-prices.md."""

from .environment import env

# The bidding zone whose prices are billed: NL, BE, DE-LU or another zone's EIC code. An
# installation has one.
KESTREL_PRICE_ZONE = env.str("KESTREL_PRICE_ZONE", default="NL")

# With a token of the ENTSO-E Transparency Platform, missing prices are fetched every hour.
KESTREL_ENTSOE_TOKEN = env.str("KESTREL_ENTSOE_TOKEN", default="")
# Where that platform's API is.
KESTREL_ENTSOE_URL = env.str("KESTREL_ENTSOE_URL", default="https://web-api.tp.entsoe.eu/api")
# How long it gets for one answer, from finding its host to the last byte.
KESTREL_ENTSOE_TIMEOUT_SECONDS = env.float("KESTREL_ENTSOE_TIMEOUT_SECONDS", default=60)
