"""Finding events in long recordings, writing them, and scoring them on generated scenes."""
