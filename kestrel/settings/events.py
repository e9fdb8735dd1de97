"""Celery, the bus and logging."""
