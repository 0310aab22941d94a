"""Measurements and long trials. Run one with `python -m benchmarks.NAME`."""
