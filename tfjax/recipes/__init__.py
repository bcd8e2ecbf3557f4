"""Recipes: each is a frozen config that trains to a classifier."""
