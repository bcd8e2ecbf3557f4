from typing import NamedTuple

import numpy as np
import pytest

from tests.audio.encoding import mark_times
from tfjax.audio.reading import read_audio


class Reading(NamedTuple):
    samples: np.ndarray
    rate: int
    warnings: list[str]

    @property
    def seconds(self):
        return len(self.samples) / self.rate

    def errors(self, marks):
        """How late each tone is, in seconds."""
        return mark_times(self.samples, self.rate, marks) - marks


@pytest.fixture
def read(tmp_path, caplog, capfd, monkeypatch):
    """Reads bytes as a file, and checks that no decoder prints anything."""
    monkeypatch.setattr("tfjax.progress.log.propagate", False)
    monkeypatch.setattr("tfjax.progress.log.handlers", [caplog.handler])

    def run(content, name="sound.wav", **options):
        (tmp_path / name).write_bytes(content)
        caplog.clear()
        capfd.readouterr()
        try:
            with caplog.at_level("WARNING", "tfjax"):
                return Reading(*read_audio(tmp_path / name, **options), list(dict.fromkeys(caplog.messages)))
        finally:
            assert capfd.readouterr() == ("", "")

    return run
