"""Times each job beside its fastest peer. Run it with `python -m experiments.benchmark`."""
