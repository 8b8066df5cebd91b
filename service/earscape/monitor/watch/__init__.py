"""`earscape watch`: sources in, events and alerts out, unattended."""
