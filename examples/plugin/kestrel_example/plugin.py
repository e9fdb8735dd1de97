"""Kestrel imports this at its start. Importing a declaration is what makes it count."""

from kestrel_example import bills, files, market, payments

__all__ = ["bills", "files", "market", "payments"]
