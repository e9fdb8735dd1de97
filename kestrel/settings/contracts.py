"""Contracts and moves."""
