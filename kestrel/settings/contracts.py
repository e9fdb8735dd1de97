"""Contracts. See docs/reference/contracts.md."""

from .environment import env

# For how many days after signing a household can cancel, free of charge.
KESTREL_COOLING_OFF_DAYS = env.int("KESTREL_COOLING_OFF_DAYS", default=14)
