"""Pretrained encoders: what one is, where its files come from, and a file for each family."""
