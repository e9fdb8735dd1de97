"""The invoice as the customer gets it: a PDF, by mail."""
