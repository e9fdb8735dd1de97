"""Filling the gaps that no reading came for."""
