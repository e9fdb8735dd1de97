"""Kestrel: meter to cash for energy suppliers."""
