"""Limits on uploaded files."""
