"""The default recipe: its config, front end, network, training examples and scoring."""
