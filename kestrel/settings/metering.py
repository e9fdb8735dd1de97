"""Uploads, validation and estimation."""
