"""Messages generated from `proto/earscape/v1/earscape.proto` by `make proto`."""
