"""The final invoice of a contract that ends, and its credit note when that is reversed."""
