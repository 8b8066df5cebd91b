"""Manifests, the registry and ONNX Runtime sessions."""
