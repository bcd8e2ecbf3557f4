"""Recipes: each is a config that trains weights, with the pure function that uses them."""
