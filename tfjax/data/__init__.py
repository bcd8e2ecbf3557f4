"""Audio files, corpora, batches, and synthetic sounds and noise."""
