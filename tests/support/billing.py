"""Fixtures for billing."""
