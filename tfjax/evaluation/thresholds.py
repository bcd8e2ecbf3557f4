"""Chooses how a detector's frames are decoded, on data that it was not trained on."""

import collections
import dataclasses
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tfjax.augment.foreign import foreign_sounds
from tfjax.augment.noise import coloured_noises
from tfjax.data.corpus import Corpus
from tfjax.data.events import Event
from tfjax.data.recording import Recording
from tfjax.data.spans import merged
from tfjax.evaluation.detections import starting_in
from tfjax.evaluation.event_scores import EventScores, score_events
from tfjax.evaluation.scenes import Scene, make_scenes
from tfjax.inference.classifier import Classifier
from tfjax.inference.decoder import decode
from tfjax.inference.stream import frame_scores
from tfjax.recipes.base import Decoding

THRESHOLDS = np.arange(2, 20) / 20
# The values to try.
FOR_CLIPS = {"level": (0.15, 0.3), "onset_level": (0.5, 0.25), "onset_weight": (0.4, 0.0)}
FOR_RECORDINGS = {"level": (0.15, 0.3), "onset_level": (0.15, 0.35), "memory_weight": (0.4, 0.0)}
ONSET_BONUS = 0.03  # Needing an onset is worth this much F1, since it rejects steady noises that resemble a class.
CHANCE = 0.25  # Over the root of the number of events, it is the F1 that a change of setting may gain by luck.
HIGHEST_COMMON = 0.5  # Scenes hold one event at a time, and an event that lies under another scores lower.
TRUSTED_EVENTS = 200  # The best threshold for so many events counts as much as the usual one.
HELD_OUT_CLIPS, HELD_OUT_RECORDINGS = 0.1, 0.12
LEAST_CLIPS, LEAST_EVENTS = 10, 20  # In a class that gives up a clip, and in what a threshold is chosen on.
LEAST_SPAN = 3.0  # In seconds.
SCENE_EVENTS, FOREIGN_SOUNDS = 100, 200
CLEAR_SNR, FAINT_SNR = 10, 0
FALSE_PER_MINUTE = 0.5  # Half of what is acceptable, since real distractors are more varied than synthetic ones.


class Trial(NamedTuple):
    """A recording's frame scores, and what is true of it."""

    chunks: list[np.ndarray]
    recording: Recording
    is_foreign: bool = False  # It holds only noise and distractors.


def hold_out(corpus: Corpus, seed: int) -> tuple[Corpus, Corpus | None]:
    """The recordings to train on, and whole others to choose thresholds on, if there are enough."""
    rng = np.random.default_rng([seed, 15])
    left = collections.Counter(event.label for recording in corpus.recordings for event in recording.events)
    able = [index for index in rng.permutation(len(corpus)).tolist() if _can_validate(corpus.recordings[index])]
    offered = collections.Counter(event.label for index in able for event in corpus.recordings[index].events)
    share = HELD_OUT_CLIPS if corpus.of_clips else HELD_OUT_RECORDINGS
    # A class's clips are alike, so a few of each make enough scenes.
    most = max(2, SCENE_EVENTS // len(left)) if corpus.of_clips else math.inf
    wanted = {label: min(share * count, most) * (count >= LEAST_CLIPS) for label, count in offered.items()}
    least = {label: 0.7 * count for label, count in left.items()}
    held, taken = set(), collections.Counter[str]()
    for index in able:
        counts = collections.Counter(event.label for event in corpus.recordings[index].events)
        useful = any(taken[label] + count / 2 <= wanted[label] for label, count in counts.items())
        if (useful or (not counts and rng.random() < share)) and all(
            left[k] - n >= least[k] for k, n in counts.items()
        ):
            held.add(index)
            taken, left = taken + counts, left - counts
    if taken.total() < (3 if corpus.of_clips else LEAST_EVENTS):
        return corpus, None
    kept, validation = ([r for i, r in enumerate(corpus.recordings) if (i in held) == side] for side in (False, True))
    return corpus.having(kept), corpus.having(dataclasses.replace(r, split=None) for r in validation)


def _can_validate(recording: Recording) -> bool:
    """Spans that hold one judged event each show neither what a detector misses nor what else it finds."""
    lengths = [end - start for start, end in recording.annotated]
    return recording.is_clip or bool(np.median(lengths or [0]) >= LEAST_SPAN)


def choose_decoding(
    classifier: Classifier, draft: Classifier, validation: Corpus, noises: Corpus | None, seed: int
) -> tuple[Decoding, float]:
    """The levels and each label's threshold that give the best event F1, with few false events in distractors.

    That F1 comes second. `draft` has not met the validation data, and stands in for `classifier` on it.
    """
    base, trials = classifier.recipe.decoding, list(_trials(classifier, draft, validation, noises, seed))
    assert base is not None
    step = classifier.recipe.hop / classifier.sample_rate
    minutes = sum(len(chunk) for trial in trials if trial.is_foreign for chunk in trial.chunks) * step / 60
    rules = tuple(dataclasses.replace(rule, threshold=float(THRESHOLDS[0])) for rule in base.rules)
    results = []
    grid, usual = (FOR_CLIPS, None) if validation.of_clips else (FOR_RECORDINGS, base.rules[0].threshold)
    for values in itertools.product(*grid.values()):
        decoding = dataclasses.replace(base, rules=rules, **dict(zip(grid, values, strict=True)))  # type: ignore[arg-type]
        counts, false = _sweep(trials, classifier.labels, step, decoding)
        chosen = _best_thresholds(counts, false, FALSE_PER_MINUTE * minutes, usual)
        scores = EventScores(*counts[np.arange(len(chosen)), chosen].sum(0))
        if validation.of_clips:
            merit = round(scores.f1 + ONSET_BONUS * (decoding.onset_weight > 0), 2)
        else:
            changes = sum(getattr(base, name) != value for name, value in zip(grid, values, strict=True))
            merit = scores.f1 - changes * CHANCE / math.sqrt(max(counts[:, 0, 2].sum(), 1))
        results.append((merit, scores.f1, decoding, chosen))
    _, f1, decoding, chosen = max(results, key=lambda result: result[0])
    each = zip(itertools.cycle(base.rules), THRESHOLDS[chosen].tolist())
    return dataclasses.replace(decoding, rules=tuple(dataclasses.replace(rule, threshold=t) for rule, t in each)), f1


def _trials(
    classifier: Classifier, draft: Classifier, validation: Corpus, noises: Corpus | None, seed: int
) -> Iterator[Trial]:
    """Recordings as they are, and clips laid over noise."""
    rate, clips = classifier.sample_rate, [recording for recording in validation.recordings if recording.is_clip]
    for recording in validation.recordings:
        if not recording.is_clip:
            with recording.opened() as (blocks, own_rate):
                yield Trial(list(frame_scores(draft, blocks, own_rate)), recording)
    if not clips:
        return
    made = [Recording("noise", samples=x, sample_rate=rate) for x in coloured_noises(rate, seed + 1, 4)]
    noises = Corpus([*made, *(noises.recordings if noises else ())])
    foreign = Corpus.from_arrays(foreign_sounds(FOREIGN_SOUNDS, rate, 1.0, [seed, 16]), [""] * FOREIGN_SOUNDS, rate)
    repeated = Corpus(clips * -(-SCENE_EVENTS // len(clips)))

    def scenes(sounds: Corpus, snr: int) -> Iterator[Scene]:
        return make_scenes(sounds, noises, snr, sample_rate=rate, seed=seed + snr)

    for scene in itertools.chain(scenes(repeated, CLEAR_SNR), scenes(repeated, FAINT_SNR)):
        yield Trial(list(frame_scores(draft, [scene.audio], rate)), Recording("scene", scene.events))
    for scene in scenes(foreign, CLEAR_SNR):
        yield Trial(list(frame_scores(classifier, [scene.audio], rate)), Recording("scene", []), is_foreign=True)


def _sweep(
    trials: list[Trial], labels: tuple[str, ...], step: float, decoding: Decoding
) -> tuple[np.ndarray, np.ndarray]:
    """For each label and threshold: the counts of `EventScores`, and the false events in distractors."""
    true, found, alarms = (collections.defaultdict[str, list[Event]](list) for _ in range(3))
    origin = 0.0
    for trial in trials:  # They are laid end to end, so that one matching serves them all.
        events = decode(trial.chunks, labels, step, decoding, None)
        for listed, some in ((true, trial.recording.events), (alarms if trial.is_foreign else found, events)):
            for event in starting_in(list(some), merged(trial.recording.annotated)):
                if event.label not in decoding.background:
                    listed[event.label].append(event._replace(start=origin + event.start, end=origin + event.end))
        origin += sum(map(len, trial.chunks)) * step + 1

    def above(events: list[Event], threshold: float) -> list[Event]:
        return [event for event in events if event.probability >= threshold]

    counts = [[score_events(true[label], above(found[label], t)) for t in THRESHOLDS] for label in labels]
    return np.array(counts), np.array([[len(above(alarms[label], t)) for t in THRESHOLDS] for label in labels])


def _best_thresholds(counts: np.ndarray, false: np.ndarray, most_false: float, usual: float | None) -> np.ndarray:
    """Each label's index into THRESHOLDS. One with few events takes the best for all labels together.

    That one leans to the `usual` threshold, where there is one: a few recordings say little about the next.
    """
    total = counts.sum(0)
    lean = 0.7 if usual is None else 0.4  # Clips have shown no real distractors, so a high threshold is safer.
    common = _among_best(_f1(total), lean)
    if usual is None:
        common = min(common, int(np.searchsorted(THRESHOLDS, HIGHEST_COMMON)))
    else:
        trust = total[0, 2] / (total[0, 2] + TRUSTED_EVENTS)
        common = int(abs(THRESHOLDS - (usual + trust * (THRESHOLDS[common] - usual))).argmin())
    others = total[common] - counts[:, common]
    own = np.array([_among_best(_f1(rest + one), lean) for rest, one in zip(others, counts, strict=True)])
    events = counts[:, 0, 2]
    chosen = np.rint(common + (own - common) * events / (events + 5 * LEAST_EVENTS)).astype(int)
    # The label with the most false events gives way first, and none so far that it misses a tenth of its own.
    labels = np.arange(len(chosen))
    while false[labels, chosen].sum() > most_false:
        higher = np.minimum(chosen + 1, len(THRESHOLDS) - 1)
        able = (higher > chosen) & (counts[labels, higher, 0] >= 0.9 * counts[:, common, 0])
        if not (false[labels, chosen] * able).any():
            break
        chosen[(false[labels, chosen] * able).argmax()] += 1
    return chosen


def _among_best(f1: np.ndarray, lean: float) -> int:
    """Of the thresholds that are about equally good, the one this share of the way up."""
    best = np.flatnonzero(f1 >= f1.max() - 0.01)
    return int(best[int(len(best) * lean + 1e-9)])


def _f1(counts: np.ndarray) -> np.ndarray:
    return np.vectorize(lambda *row: EventScores(*row).f1)(*counts.T)
