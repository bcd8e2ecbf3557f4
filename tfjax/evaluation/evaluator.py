"""Tests a classifier: on clips, clean and in noise, or on annotated recordings."""

from collections.abc import Sequence

import numpy as np

from tfjax.augment.mixing import mix_clips
from tfjax.data.corpus import Corpus
from tfjax.data.noises import draw_stretches, load_noises, share_noises
from tfjax.data.sources import read_noises
from tfjax.errors import InputError, require_count
from tfjax.evaluation.detections import detect_in
from tfjax.evaluation.event_evaluation import EventEvaluation
from tfjax.evaluation.event_scores import COLLAR, require_collar
from tfjax.evaluation.scores import SNRS, Evaluation, Outcomes, condition_name
from tfjax.inference.classifier import Classifier
from tfjax.inference.detection import require_detector
from tfjax.progress import log, progress
from tfjax.recipes.base import Recipe
from tfjax.text import some_of


def evaluate(
    classifier: Classifier,
    corpus: Corpus,
    noises: Corpus | None = None,
    *,
    snrs: Sequence[float | None] = SNRS,
    seed: int = 0,
    every_noise: bool = False,
    collar: float = COLLAR,
    threshold: float | None = None,
) -> Evaluation | EventEvaluation:
    """Scores the corpus's "test" part, or all of it where it has no split.

    Clips give an `accuracy` for each condition. Annotated recordings give an `event_f1` and a `segment_f1`, unless the
    model cannot detect: it is then scored on their events, cut out as clips. Either result has a `summary()`.

    Args:
        classifier: The model.
        corpus: The data.
        noises: For clips, what `read_noises` gives. None takes the built-in synthetic ones.
        snrs: For clips, the conditions in dB, where None is clean. A clip meets the same stretch of noise in each.
        seed: For clips, decides each one's noise and its stretch.
        every_noise: For clips, whether each noise gets all of them, or an equal share.
        collar: For recordings, the most that a found event's start may differ from the marked one, in seconds.
        threshold: For recordings, the least probability of an event. None takes the model's own.
    """
    corpus = corpus.part("test")
    if scores_events(classifier.recipe, corpus):
        if noises is not None or tuple(snrs) != SNRS or seed or every_noise:
            raise InputError("noises, snrs, seed and every_noise apply to clips; recordings are heard as they are")
        return _evaluate_recordings(classifier, corpus, collar, threshold)
    if collar != COLLAR or threshold is not None:
        raise InputError("collar and threshold apply to a detector on annotated recordings, and not to clips")
    if not corpus.of_clips:
        log.warning("A %s model cannot detect, so it is scored on the events, cut out as clips", classifier.recipe.name)
    return evaluate_clips(classifier, corpus, noises, snrs, seed, every_noise)


def scores_events(recipe: Recipe, corpus: Corpus) -> bool:
    """Whether a model is tested as a detector. Recordings with no events to cut out leave no other way."""
    return not corpus.of_clips and (hasattr(recipe, "decoding") or not corpus.labels)


def _evaluate_recordings(
    classifier: Classifier, corpus: Corpus, collar: float, threshold: float | None
) -> EventEvaluation:
    require_detector(classifier, threshold)
    require_collar(collar)
    seen = check_clips(classifier, corpus.having(recording.identified() for recording in corpus.recordings))
    detections = []
    with progress("Listening", len(corpus)) as advance:
        for recording in corpus.recordings:
            detections.append(detect_in(classifier, recording, threshold))
            advance(1)
    return EventEvaluation(detections, collar, seen)


def evaluate_clips(
    classifier: Classifier,
    corpus: Corpus,
    noises: Corpus | None,
    snrs: Sequence[float | None],
    seed: int,
    every_noise: bool,
) -> Evaluation:
    """`evaluate`, with each event of an annotated recording cut out as a clip."""
    require_count(0, seed=seed)
    noises = load_noises(noises or read_noises(), classifier.sample_rate)
    corpus = corpus.part("test").load(classifier.sample_rate)
    clips = corpus.audio
    seen = check_clips(classifier, corpus)
    if every_noise:
        passes = [np.full(len(clips), kind) for kind in range(len(noises))]
    else:
        passes = [share_noises(corpus.targets, len(noises), [seed, 4])]
    labels, noise_names = (
        np.array(classifier.labels, object),
        np.array([c.label for c in noises.clips], object),
    )
    names, truths = np.array([(clip.name, clip.label) for clip in corpus.clips], object).T
    parts: dict[str, list[Outcomes]] = {condition_name(snr): [] for snr in snrs}
    with progress("Testing", len(passes) * len(snrs)) as advance:
        for kinds in passes:
            stretches = draw_stretches(noises.audio, kinds, [len(clip) for clip in clips], [seed, 5])
            for snr in snrs:
                if snr is not None or kinds is passes[0]:
                    scores = classifier.probabilities(mix_clips(clips, stretches, snr, classifier.devices))
                    noise = np.full(len(clips), "", object) if snr is None else noise_names[kinds]
                    outcomes = Outcomes(names, noise, truths, labels[scores.argmax(1)], scores.max(1))
                    parts[condition_name(snr)].append(outcomes)
                advance(1)
    conditions = {name: Outcomes.join(outcomes) for name, outcomes in parts.items()}
    return Evaluation(conditions, corpus.synthetic, noises.synthetic, seen)


def check_clips(classifier: Classifier, corpus: Corpus) -> int:
    """Warns of what makes a score misleading, and returns how many recordings, by their digests, were trained on."""
    kind, parts = ("clips", "clips") if corpus.of_clips else ("recordings", "events")
    if seen := [clip.name for clip in corpus.recordings if clip.digest in classifier.trained_on]:
        log.warning(
            "The model was trained on %d of these %d %s, so the scores are too high: %s",
            *(len(seen), len(corpus), kind, some_of(seen, 3)),
        )
    if unknown := sorted(set(corpus.labels) - set(classifier.labels)):
        log.warning(
            "The model was not trained on these labels, so their %s count as wrong: %s", parts, some_of(unknown)
        )
    return len(seen)
