"""Correct a trained model from a few examples, without TensorFlow and without forgetting."""
