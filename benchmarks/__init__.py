"""Measurements. Each module runs as `python -m benchmarks.<name>` from the checkout."""
