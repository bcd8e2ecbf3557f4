import numpy as np
import pytest
import soxr

import tfjax
from tests.helpers import STORED, relative_error


def test_embeddings_are_those_of_apply_at_any_rate():
    classifier = tfjax.load(STORED / "baselines")
    bell, buzz = (tfjax.read_audio(STORED / f"{name}.flac")[0] for name in ("bell", "buzz"))
    expected = np.asarray(classifier.apply(classifier.weights, bell[None]).embedding[0])
    rows = classifier.embeddings([soxr.resample(x, 16000, 48000) for x in (buzz, bell)], 48000)
    far, near = (relative_error(row, expected) for row in rows)
    assert near < 0.05 and far > 0.3
    assert relative_error(classifier.embed(np.stack([bell, bell], 1), 16000), expected) < 1e-4
    assert relative_error(classifier.embeddings(bell[None])[0], expected) < 1e-4
    assert classifier.embeddings([]).shape == (0, len(expected))


def test_what_has_no_embedding_is_refused():
    with pytest.raises(tfjax.InputError, match="fusion recipe has no embedding"):
        tfjax.load(STORED / "fusion").embed(np.ones(99), 16000)
    for clips, message in [(np.ones(99), "one axis"), ([np.ones(0)], "no samples")]:
        with pytest.raises(tfjax.InputError, match=message):
            tfjax.load(STORED / "baselines").embeddings(clips)
