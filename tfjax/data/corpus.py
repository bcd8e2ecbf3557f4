"""A corpus: recordings, which it loads, splits and fingerprints."""

import collections
import dataclasses
import functools
import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from tfjax.audio.limits import MAX_CLIP_SECONDS
from tfjax.data.events import Event
from tfjax.data.recording import WHOLE, Recording
from tfjax.errors import InputError, require_count
from tfjax.progress import progress

TEST_SHARE = 3 / 8  # The papers take 50 and 30 of 80 clips.

Result = TypeVar("Result")


@dataclasses.dataclass(frozen=True, eq=False)
class Corpus:
    """Recordings in a fixed order.

    Args:
        recordings: Clips, recordings with events, or noises.
        synthetic: Whether the sounds are made up, which every report on them then says.
        max_seconds: The longest that a clip may last.
    """

    recordings: Sequence[Recording]
    synthetic: bool = False
    max_seconds: float = MAX_CLIP_SECONDS

    def __post_init__(self) -> None:
        object.__setattr__(self, "recordings", tuple(self.recordings))

    @classmethod
    def from_arrays(cls, sounds: Iterable[Any], labels: Iterable[object], sample_rate: float) -> "Corpus":
        """A corpus of sounds that are already in memory.

        Args:
            sounds: Each is `(samples,)` or `(samples, channels)`, floating point.
            labels: For each sound, one label for the whole of it, or a list of its `Event`s.
            sample_rate: The rate of all the sounds, in Hz.
        """
        if isinstance(labels, str | bytes | dict | set):
            raise InputError(f"labels is a {type(labels).__name__}; it must be a list with an entry for each sound")
        sounds, labels = list(sounds), list(labels)
        if len(sounds) != len(labels):
            raise InputError(f"there are {len(sounds)} sounds but {len(labels)} labels")
        return cls(
            [
                Recording(f"clip {index}", _events(index, label), samples=np.asarray(sound), sample_rate=sample_rate)
                for index, (sound, label) in enumerate(zip(sounds, labels, strict=True))
            ]
        )

    def __len__(self) -> int:
        return len(self.recordings)

    def __repr__(self) -> str:
        return f"Corpus({len(self)} {'clips' if self.of_clips else 'recordings'}, {len(self.labels)} labels)"

    @property
    def of_clips(self) -> bool:
        """Whether every recording is a clip."""
        return all(recording.is_clip for recording in self.recordings)

    @functools.cached_property
    def clips(self) -> tuple[Recording, ...]:
        """Every event as a clip. Where there are no events, as among noises, the recordings themselves."""
        return tuple(clip for recording in self.recordings for clip in recording.clips) or tuple(self.recordings)

    @functools.cached_property
    def labels(self) -> tuple[str, ...]:
        """The distinct labels of the events, sorted."""
        return tuple(sorted({event.label for recording in self.recordings for event in recording.events}))

    @property
    def targets(self) -> np.ndarray:
        """Each clip's index into `labels`."""
        index = {label: number for number, label in enumerate(self.labels)}
        return np.array([index[event.label] for recording in self.recordings for event in recording.events], np.int32)

    @property
    def audio(self) -> list[np.ndarray]:
        """Each clip's samples, once the corpus is loaded."""
        audio = [clip.samples for clip in self.clips if clip.samples is not None and clip.is_loaded]
        if len(audio) < len(self.clips):
            raise InputError("the corpus is not loaded; use corpus.load(sample_rate).audio")
        return audio

    @property
    def digest(self) -> str:
        """Identifies a loaded corpus by its sounds, events and order, wherever its files lie."""
        contents = [(r.digest, r.label if r.is_clip else (r.events, r.annotated)) for r in self.recordings]
        return hashlib.sha256(ascii(contents).encode()).hexdigest()[:16]

    def having(self, recordings: Iterable[Recording]) -> "Corpus":
        """A corpus like this one, of other recordings.

        Args:
            recordings: What it holds.
        """
        return dataclasses.replace(self, recordings=tuple(recordings))

    def part(self, split: str) -> "Corpus":
        """The recordings of one split, or all of them where the corpus has none.

        Args:
            split: "train" or "test".
        """
        part = self.having(recording for recording in self.recordings if recording.split in (split, None))
        if not part:
            raise InputError(f"the data has no {split} clips")
        return part

    def load(self, sample_rate: float, *, only_clips: bool = False) -> "Corpus":
        """Reads every recording. The error, if any, names every file that cannot be used.

        Args:
            sample_rate: The rate to resample to.
            only_clips: Whether the other recordings, which may be long, get just their digests.
        """

        def read(recording: Recording) -> Recording:
            wanted = recording.is_clip or not only_clips
            return recording.load(sample_rate, self.max_seconds) if wanted else recording.identified()

        loaded = try_each(read, self.recordings)
        raise_problems(loaded)
        return self.having(result for result in loaded if isinstance(result, Recording))

    def with_split(self, seed: int) -> "Corpus":
        """Keeps a given split. Otherwise splits whole recordings 5:3 in each class, or the folds where there are any.

        Args:
            seed: Decides which are held out.
        """
        if any(recording.split for recording in self.recordings):
            return self
        rng = np.random.default_rng([seed, 1])
        folds = sorted({recording.fold for recording in self.recordings if recording.fold})
        if len(folds) > 1:  # Folds keep related recordings together, which a split by class would undo.
            held_out = _draw_test_share(folds, rng)
            test = {index for index, recording in enumerate(self.recordings) if recording.fold in held_out}
        else:
            test = {index for members in _by_label(self.recordings) for index in _draw_test_share(members, rng)}
        return self.having(
            dataclasses.replace(recording, split="test" if index in test else "train")
            for index, recording in enumerate(self.recordings)
        )

    def sample(self, clips_per_class: int, seed: int) -> "Corpus":
        """A corpus of a few clips of each class.

        Args:
            clips_per_class: The most that a class keeps.
            seed: Decides which.
        """
        require_count(clips_per_class=clips_per_class)
        rng = np.random.default_rng([seed, 13])
        chosen = [index for members in _by_label(self.clips) for index in rng.permutation(members)[:clips_per_class]]
        return self.having(self.clips[index] for index in sorted(chosen))


def try_each(read: Callable[[Any], Result], items: Sequence[Any]) -> list[Result | InputError]:
    """What `read` gives for each item, or the reason why it cannot."""

    def attempt(item: Any) -> Result | InputError:
        try:
            return read(item)
        except InputError as error:
            return error

    results = []
    with progress("Reading", len(items)) as advance, ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        for result in pool.map(attempt, items):
            results.append(result)
            advance(1)
    return results


def raise_problems(results: Sequence[object]) -> None:
    """Raises one error that holds all of those among `results`, if there are any."""
    if problems := [str(result) for result in results if isinstance(result, InputError)]:
        heading = [f"{len(problems)} files cannot be used:"] if len(problems) > 1 else []
        raise InputError("\n  ".join(heading + problems))


def _events(index: int, label: Any) -> Sequence[Event]:
    if isinstance(label, list | tuple) and all(isinstance(item, Event) for item in label):
        return label
    if isinstance(label, Event):
        return [label]
    label = label.item() if getattr(label, "shape", None) == () else label
    label = label.decode(errors="surrogateescape") if isinstance(label, bytes) else label
    if (isinstance(label, Iterable) and not isinstance(label, str)) or label is None or label != label:
        raise InputError(f"sound {index} has the label {label!r}; give each sound one label, or a list of Events")
    return [Event(*WHOLE, str(label))]


def _by_label(recordings: Sequence[Recording]) -> list[list[int]]:
    members = collections.defaultdict(list)
    for index, recording in enumerate(recordings):
        members[recording.label].append(index)
    return [members[label] for label in sorted(members)]


def _draw_test_share(members: list[Any], rng: np.random.Generator) -> set[Any]:
    return {members[index] for index in rng.permutation(len(members))[: round(len(members) * TEST_SHARE)]}
