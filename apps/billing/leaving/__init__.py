"""A contract that ends: notice of its exit fee, its final invoice, and taking that back."""
