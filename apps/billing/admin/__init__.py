from . import contracts, invoices, products, runs, setup

__all__ = ["contracts", "invoices", "products", "runs", "setup"]
