"""Benchmarks. Each is run from the clone's root, as `python -m benchmarks.NAME.SCRIPT`."""
