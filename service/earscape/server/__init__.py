"""What the serving process adds around the engine, for all protocols alike."""
