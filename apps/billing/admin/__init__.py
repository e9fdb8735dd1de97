from . import contracts, invoices, runs, setup

__all__ = ["contracts", "invoices", "runs", "setup"]
