"""Makes and measures Earscape's models. Training and export need the `train` extra."""

import os

# TensorFlow leaves oneDNN off on AMD processors, where it trains these networks 1.6 times faster.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ["KERAS_BACKEND"] = "tensorflow"
