"""Sound for training: effects, simulated sources and simulated devices, all at 16 kHz."""
