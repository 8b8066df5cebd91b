"""Energy, metrics and logs."""
