import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tfjax.runtime.batching import plan_batches
from tfjax.runtime.devices import Devices


@given(st.lists(st.integers(1, 10**6), max_size=200), st.integers(1, 4))
def test_every_clip_is_in_one_batch_that_holds_it(lengths, devices):
    batches = plan_batches(lengths, devices)
    assert sorted(index for batch in batches for index in batch.indices) == list(range(len(lengths)))
    for indices, rows, length in batches:
        assert len(indices) <= rows and rows % devices == 0 and max(lengths[i] for i in indices) <= length


def test_a_lone_clip_is_not_padded_to_a_whole_batch():
    assert plan_batches([9000]) == [([0], 1, 16384)] and plan_batches([9000], 2) == [([0], 2, 16384)]


def test_3000_lengths_compile_a_handful_of_programs():
    shapes = set()

    def total(_, audio, lengths):
        shapes.add(audio.shape)
        return audio.sum(1) + lengths

    lengths = np.random.default_rng(0).permutation(3000) * 11 + 1
    ones = np.ones(lengths.max(), np.float32)
    np.testing.assert_array_equal(Devices().map_clips(total, None, [ones[:n] for n in lengths]), 2 * lengths)
    assert len(shapes) == 3
