"""Labelled recordings on disk: listing them, and building a set from them."""
