"""Meter files and P1 telegrams, in and out."""
