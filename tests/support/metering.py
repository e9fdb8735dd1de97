"""Readings to test with."""
