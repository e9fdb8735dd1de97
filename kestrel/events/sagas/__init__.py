"""Durable processes of several steps, each of which can be compensated."""
