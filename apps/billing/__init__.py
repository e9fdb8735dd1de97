"""From usage to invoices, and from invoices to money."""
