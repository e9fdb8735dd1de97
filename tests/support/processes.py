"""Kestrel as real processes."""
