"""A customer's rights to a copy of their data, and to be forgotten."""
