"""Live streams, whichever protocol carries them."""
