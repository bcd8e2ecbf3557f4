"""A trained model: its folder, and the callers of its one pure function."""
