"""Pure array functions. Audio is `(..., samples)` and an image is `(..., frames, bins)`."""
