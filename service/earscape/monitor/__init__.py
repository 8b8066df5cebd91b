"""Watching sources, the store of their events, alerts, and the review page."""
