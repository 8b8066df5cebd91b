"""Models of where the wearer of a badge is, and of when the wearer speaks."""
