"""OpenYAMNet: YAMNet, fine-tuned on scenes."""
