"""Customers, connections, products and contracts to test with."""
