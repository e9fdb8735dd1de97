"""The final reading of a contract that ends."""
