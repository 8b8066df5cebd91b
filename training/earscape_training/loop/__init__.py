"""The training loop, from a run to a published model."""
