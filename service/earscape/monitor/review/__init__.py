"""`earscape review`: a page over a store."""
