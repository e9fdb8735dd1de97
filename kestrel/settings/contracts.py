"""Contracts and moves."""

from .environment import env

# For how many days after signing a household can cancel, free of charge.
KESTREL_COOLING_OFF_DAYS = env.int("KESTREL_COOLING_OFF_DAYS", default=14)

# For how many days after a contract's end its last readings are awaited, before they are estimated.
KESTREL_FINAL_READING_WAIT_DAYS = env.int("KESTREL_FINAL_READING_WAIT_DAYS", default=15)
