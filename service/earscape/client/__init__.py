"""A typed client for the gRPC service."""
