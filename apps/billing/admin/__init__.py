from . import invoices, runs, setup

__all__ = ["invoices", "runs", "setup"]
