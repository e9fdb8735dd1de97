"""Gaining and losing supply: sign-ups, and all that is asked of the market or told by it."""
