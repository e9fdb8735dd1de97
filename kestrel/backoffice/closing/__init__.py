"""Closing a month, after a look at what is still open in it."""
