"""Devices, batches, storage and checkpoints: where work runs, and what it leaves on disk."""
