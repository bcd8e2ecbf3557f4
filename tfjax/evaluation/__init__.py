"""One evaluator for every classifier, and its scores."""
