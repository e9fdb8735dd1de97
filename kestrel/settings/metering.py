"""Uploads, validation and estimation. See docs/reference/readings.md."""

from .environment import env

# The most readings in one request.
KESTREL_MAX_READINGS = env.int("KESTREL_MAX_READINGS", default=50_000)
# The most quarter-hours that they may cover together.
KESTREL_MAX_INTERVALS = env.int("KESTREL_MAX_INTERVALS", default=2_500_000)

# The requests that one token may make in a minute, in each web process. 0 is no limit.
KESTREL_REQUESTS_PER_MINUTE = env.int("KESTREL_REQUESTS_PER_MINUTE", default=12_000)

# How many whole days a gap waits for late readings before it is estimated. With 0, it is
# estimated when its day is over.
KESTREL_ESTIMATE_AFTER_DAYS = env.int("KESTREL_ESTIMATE_AFTER_DAYS", default=10)

# After how many days without a reading a meter under contract is reported as silent.
KESTREL_SILENT_AFTER_DAYS = env.int("KESTREL_SILENT_AFTER_DAYS", default=3)

# Whether customers without interval data are mailed for a meter reading. Switch it off while
# another system still bills them.
KESTREL_ASK_FOR_READINGS = env.bool("KESTREL_ASK_FOR_READINGS", default=True)

# For how many whole months before this one interval readings are kept. 0 is for ever. Older months
# are dropped for good, but never while billing needs them.
KESTREL_KEEP_READINGS_MONTHS = env.int("KESTREL_KEEP_READINGS_MONTHS", default=0)
