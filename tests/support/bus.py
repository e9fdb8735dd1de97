"""Fixtures for the bus."""
