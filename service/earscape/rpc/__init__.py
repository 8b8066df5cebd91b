"""The gRPC adapter and its client."""
