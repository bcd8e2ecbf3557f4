"""A corpus: labelled clips, which it loads, splits and fingerprints."""

import dataclasses
import hashlib
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from tfjax.audio.clips import prepare_clip
from tfjax.audio.limits import MAX_CLIP_SECONDS
from tfjax.audio.reading import read_audio
from tfjax.errors import InputError
from tfjax.progress import progress

TEST_SHARE = 3 / 8  # The papers take 50 and 30 of 80 clips.


@dataclasses.dataclass(frozen=True, eq=False)
class Clip:
    """One labelled sound. Until it has `samples`, its `name` is the path to read them from."""

    name: str
    label: str = ""
    split: str | None = None
    fold: str | None = None
    samples: np.ndarray | None = dataclasses.field(default=None, repr=False)
    sample_rate: float | None = None
    digest: str | None = None  # Of its source, and set once it is loaded.

    def load(self, sample_rate: float, max_seconds: float = MAX_CLIP_SECONDS) -> "Clip":
        """The clip with its samples ready for a classifier that runs at `sample_rate`."""
        if self.digest is not None and self.sample_rate == sample_rate:
            return self
        if self.samples is None or self.sample_rate is None:
            samples = prepare_clip(*read_audio(self.name, max_seconds), sample_rate, max_seconds)
            with open(self.name, "rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        else:
            try:
                samples = prepare_clip(self.samples, self.sample_rate, sample_rate, max_seconds)
            except InputError as error:
                raise InputError(f"{self.name}: {error}") from None
            digest = self.digest or hashlib.sha256(self.samples.tobytes()).hexdigest()[:16]
        return dataclasses.replace(self, samples=samples, sample_rate=sample_rate, digest=digest)


@dataclasses.dataclass(frozen=True, eq=False)
class Corpus:
    """Clips in a fixed order. A set of noise recordings is one too, each labelled with its name."""

    clips: tuple[Clip, ...]
    synthetic: bool = False
    max_seconds: float = MAX_CLIP_SECONDS

    @classmethod
    def from_arrays(cls, sounds: Iterable[Any], labels: Iterable[object], sample_rate: float) -> "Corpus":
        """A corpus of sounds that are already in memory, each `(samples,)` or `(samples, channels)`."""
        sounds, names = list(sounds), [str(label) for label in labels]
        if len(sounds) != len(names):
            raise InputError(f"there are {len(sounds)} sounds but {len(names)} labels")
        return cls(
            tuple(
                Clip(f"clip {index}", name, samples=np.asarray(sound), sample_rate=sample_rate)
                for index, (sound, name) in enumerate(zip(sounds, names, strict=True))
            )
        )

    def __len__(self) -> int:
        return len(self.clips)

    def __repr__(self) -> str:
        return f"Corpus({len(self)} clips, {len(self.labels)} labels)"

    @property
    def labels(self) -> tuple[str, ...]:
        """The distinct labels, sorted."""
        return tuple(sorted({clip.label for clip in self.clips}))

    @property
    def targets(self) -> np.ndarray:
        """Each clip's index into `labels`."""
        index = {label: number for number, label in enumerate(self.labels)}
        return np.array([index[clip.label] for clip in self.clips], np.int32)

    @property
    def audio(self) -> list[np.ndarray]:
        """The samples of a loaded corpus."""
        audio = [clip.samples for clip in self.clips if clip.samples is not None and clip.digest]
        assert len(audio) == len(self), "call load() first"
        return audio

    @property
    def digest(self) -> str:
        """Identifies a loaded corpus by its sounds, labels and order, wherever its files lie."""
        return hashlib.sha256(ascii([(c.digest, c.label) for c in self.clips]).encode()).hexdigest()[:16]

    def having(self, clips: Iterable[Clip]) -> "Corpus":
        return dataclasses.replace(self, clips=tuple(clips))

    def part(self, split: str) -> "Corpus":
        """The "train" or "test" clips, or every clip where the corpus has no split."""
        part = self.having(clip for clip in self.clips if clip.split in (split, None))
        if not part:
            raise InputError(f"the data has no {split} clips")
        return part

    def load(self, sample_rate: float) -> "Corpus":
        """Reads every clip. The error, if any, names every file that cannot be used."""
        loaded = try_loading(self.clips, sample_rate, self.max_seconds)
        if problems := [str(result) for result in loaded if isinstance(result, InputError)]:
            heading = [f"{len(problems)} files cannot be used:"] if len(problems) > 1 else []
            raise InputError("\n  ".join(heading + problems))
        return self.having(result for result in loaded if isinstance(result, Clip))

    def with_split(self, seed: int) -> "Corpus":
        """Keeps a given split. Otherwise splits each class 5:3 at random, or the folds where there are any."""
        if any(clip.split for clip in self.clips):
            return self
        rng = np.random.default_rng([seed, 1])
        folds = sorted({clip.fold for clip in self.clips if clip.fold})
        if len(folds) > 1:  # Folds keep related recordings together, which a split by clip would undo.
            held_out = _draw_test_share(folds, rng)
            test = {index for index, clip in enumerate(self.clips) if clip.fold in held_out}
        else:
            test = {index for members in self._classes() for index in _draw_test_share(members, rng)}
        return self.having(
            dataclasses.replace(clip, split="test" if index in test else "train")
            for index, clip in enumerate(self.clips)
        )

    def sample(self, clips_per_class: int, seed: int) -> "Corpus":
        """At most this many clips of each class, drawn at random."""
        rng = np.random.default_rng([seed, 13])
        chosen = [index for members in self._classes() for index in rng.permutation(members)[:clips_per_class]]
        return self.having(self.clips[index] for index in sorted(chosen))

    def _classes(self) -> list[list[int]]:
        targets = self.targets
        return [np.flatnonzero(targets == target).tolist() for target in range(len(self.labels))]


def try_loading(
    clips: Sequence[Clip], sample_rate: float, max_seconds: float = MAX_CLIP_SECONDS
) -> list[Clip | InputError]:
    """Each clip loaded, or the reason why it cannot be."""

    def attempt(clip: Clip) -> Clip | InputError:
        try:
            return clip.load(sample_rate, max_seconds)
        except InputError as error:
            return error

    results = []
    with progress("Reading", len(clips)) as advance, ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        for result in pool.map(attempt, clips):
            results.append(result)
            advance(1)
    return results


def _draw_test_share(members: list[Any], rng: np.random.Generator) -> set[Any]:
    return {members[index] for index in rng.permutation(len(members))[: round(len(members) * TEST_SHARE)]}
