"""The chainsaw detectors."""
