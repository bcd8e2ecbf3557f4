"""The fusion paper's system."""
