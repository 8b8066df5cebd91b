"""Samples to frames of features: NumPy in, NumPy out. Training uses this code too."""
