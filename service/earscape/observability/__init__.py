"""Energy, metrics, logs and traces."""
