"""Bill runs and invoices."""
