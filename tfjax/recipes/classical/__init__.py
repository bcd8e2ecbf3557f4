"""The systems that end in support vector machines."""
