import numpy as np

import tfjax
from tests.helpers import STORED, easy_corpus


def test_every_clip_meets_every_noise_when_asked():
    classifier, corpus = tfjax.load(STORED / "robust"), easy_corpus(0, 4)
    shared, every = (tfjax.evaluate(classifier, corpus, snrs=(None, -10), every_noise=flag) for flag in (False, True))
    assert [len(o.path) for o in shared.conditions["-10"].by_noise().values()] == [3] * 4
    assert [len(o.path) for o in every.conditions["-10"].by_noise().values()] == [12] * 4
    assert len(every.conditions["clean"].path) == 12
    pairs = dict(zip(zip(*every.conditions["-10"][:2], strict=True), every.conditions["-10"].probability, strict=True))
    expected = [pairs[pair] for pair in zip(*shared.conditions["-10"][:2], strict=True)]
    np.testing.assert_allclose(shared.conditions["-10"].probability, expected, atol=1e-5)
