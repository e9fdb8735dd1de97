"""Measurements to run by hand, each as `python -m benchmarks.NAME`."""
