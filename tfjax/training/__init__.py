"""The training loop, devices and checkpoints."""
