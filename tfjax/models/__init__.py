"""Flax modules, and the hidden Markov model."""
