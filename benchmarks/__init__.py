"""Timings of whole processes on generated stores. Run `python -m benchmarks --help` in the checkout."""
