"""Kestrel beside its baselines: `python -m benchmarks`, or one with `python -m benchmarks.NAME`."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kestrel.settings")
os.environ.setdefault("KESTREL_SECRET_KEY", "only for benchmarks")
django.setup()
