"""The hearing-device scene model."""
