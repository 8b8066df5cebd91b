"""Scores in, typed results out."""
