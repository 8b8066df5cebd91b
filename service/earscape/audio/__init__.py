"""Bytes to checked mono samples."""
