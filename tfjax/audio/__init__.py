"""Files and streams to samples."""
