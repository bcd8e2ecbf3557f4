"""The experiments of the two papers, and the benchmark. Run each with `python -m`."""
