"""Direct debits and reminders. See docs/reference/collection.md."""

from .environment import env

# The days between an invoice, which is the notice, and its debit. SEPA's default is 14; a shorter
# period has to be agreed with the customers.
KESTREL_DEBIT_NOTICE_DAYS = env.int("KESTREL_DEBIT_NOTICE_DAYS", default=14)

# How often one invoice may come back unpaid before it is no longer debited under that mandate.
KESTREL_DEBIT_ATTEMPTS = env.int("KESTREL_DEBIT_ATTEMPTS", default=3)

# Whether a customer gets one mail with a cover sheet for a day's invoices, and one debit in a
# collection. Otherwise each invoice has its own.
KESTREL_BUNDLE_PER_CUSTOMER = env.bool("KESTREL_BUNDLE_PER_CUSTOMER", default=False)

# The debits in one file. What does not fit goes into the next collection.
KESTREL_DEBITS_PER_FILE = env.int("KESTREL_DEBITS_PER_FILE", default=25_000)

# The euros from which one customer's debits in a collection are unusual, unless they have paid a
# third of that at once before. A scheduled collection leaves those for a person. Goodwill,
# write-offs and refunds this large ask for a tick.
KESTREL_UNUSUAL_DEBIT = env.int("KESTREL_UNUSUAL_DEBIT", default=1000)

# Whether the schedule makes collections. Staff still take each file to the bank.
KESTREL_COLLECT_ON_SCHEDULE = env.bool("KESTREL_COLLECT_ON_SCHEDULE", default=False)

# Whether the schedule sends reminders, for what the imported statements show to be unpaid.
KESTREL_REMIND_ON_SCHEDULE = env.bool("KESTREL_REMIND_ON_SCHEDULE", default=True)
