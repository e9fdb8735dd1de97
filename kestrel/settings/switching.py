"""Sign-ups and the market. See docs/reference/switching.md."""

from .environment import env

# Who takes requests to the market: `desk`, `api`, `practice`, or a plugin's gateway. Without one,
# moves and notices ask nobody, and sign-ups wait at the desk.
KESTREL_MARKET_GATEWAY = env.str("KESTREL_MARKET_GATEWAY", default="")

# How many days the market has to answer. A request for a later date may wait until that date.
KESTREL_MARKET_ANSWER_DAYS = env.int("KESTREL_MARKET_ANSWER_DAYS", default=14)

# After how many days a sign-up is erased whose e-mail address was never checked.
KESTREL_SIGN_UP_CHECK_DAYS = env.int("KESTREL_SIGN_UP_CHECK_DAYS", default=7)

# How many days a sign-up is kept after it was rejected or withdrawn without a contract.
KESTREL_SIGN_UP_KEEP_DAYS = env.int("KESTREL_SIGN_UP_KEEP_DAYS", default=30)
