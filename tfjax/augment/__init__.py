"""Pure functions that vary a training example: synthetic noise, speed and colour."""
