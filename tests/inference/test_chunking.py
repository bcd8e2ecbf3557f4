import dataclasses
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import noise
from tfjax import Decoding, Devices
from tfjax.audio.samples import centred_blocks
from tfjax.inference.chunking import FRAME_REACH, Grid, cut
from tfjax.recipes.base import Windowing
from tfjax.runtime import devices

HOP, RATE = 2, 100
REACH = round(FRAME_REACH * RATE / HOP)
WINDOWINGS = [None, *(Windowing(*w) for w in ((24, 12, 4), (24, 16, 3), (24, 8, 0), (24, 24, 0), (8, 2, 1)))]


@dataclasses.dataclass
class Recipe:
    windowing: Windowing | None
    hop, sample_rate, decoding = HOP, RATE, Decoding(chunk_seconds=9, context_seconds=0.4)

    def heard(self, frame):
        """The first frame that this one's scores depend on, and the one after the last."""
        if not self.windowing:
            return frame - 20, frame + 21
        size, step, margin = self.windowing
        first, last = max((frame - size + margin) // step + 1, 0), max((frame - margin) // step, 0)
        return first * step - REACH, last * step + size + REACH


@settings(max_examples=150)
@given(st.sampled_from(WINDOWINGS), st.lists(st.integers(0, 60) | st.integers(0, 1500), min_size=1), st.booleans())
def test_each_frame_comes_once_with_all_that_it_hears_and_live_as_soon_as_that_has_come(windowing, sizes, live):
    recipe, samples, done = Recipe(windowing), np.arange(sum(sizes)), 0

    def blocks():
        for stop, size in zip(np.cumsum(sizes), sizes, strict=True):
            yield samples[stop - size : stop]
            assert not live or recipe.heard(done + (0 if windowing else RATE // HOP))[1] > stop // HOP

    for chunk in cut(blocks(), Grid.of(recipe), (lambda: True) if live else None):
        first, stop = chunk.samples[0], chunk.samples[-1] + 1
        assert len(chunk.samples) == stop - first <= chunk.size and first // HOP + chunk.kept.start == done
        assert first % (HOP * (windowing.step if windowing else 450)) == 0
        assert first == 0 or recipe.heard(done)[0] * HOP >= first
        done = first // HOP + chunk.kept.stop
        assert stop == len(samples) or recipe.heard(done - 1)[1] * HOP <= stop
    assert done == (1 + len(samples) // HOP) * (len(samples) > 0)


def test_an_offset_that_changes_is_followed_and_a_thump_leaves_silence_silent():
    audio = np.r_[0.3 + 0.01 * noise(8000), np.full(80_000, 0.1, np.float32)]
    audio[56_000:56_400] += 0.5
    whole, cut_up = (np.concatenate(list(centred_blocks(np.array_split(audio, n), 8000, 8000))) for n in (1, 777))
    np.testing.assert_array_equal(whole, cut_up)
    assert abs(whole[:8000].mean()) < 1e-6 and not whole[32_000:56_000].any() and not whole[56_400:].any()


def test_where_two_programs_are_not_safe_one_runs_beside_the_reading(monkeypatch):
    monkeypatch.setattr(devices, "has_room", lambda _: False)
    read, started = [threading.Event() for _ in range(5)], []

    def items():
        for number, event in enumerate(read):
            event.set()
            yield from [number] * (number < 4)

    def work(number):
        started.append(number)
        return read[number + 1].wait(30) and number

    assert [(result, len(started)) for result in Devices().overlap(work, items())] == [(n, n + 1) for n in range(4)]
    with pytest.raises(ZeroDivisionError):
        list(Devices().overlap(lambda number: 1 / number, [1, 0, 1]))
