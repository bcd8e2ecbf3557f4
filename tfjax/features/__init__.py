"""Named front ends made of the signal functions, and their fusion."""
