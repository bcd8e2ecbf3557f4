"""Tests a classifier on clean clips and in noise."""

from collections.abc import Sequence

import numpy as np

from tfjax.augment.mixing import mix_clips
from tfjax.data.corpus import Corpus
from tfjax.data.noises import draw_stretches, load_noises, share_noises
from tfjax.data.sources import read_noises
from tfjax.errors import require_count
from tfjax.evaluation.scores import SNRS, Evaluation, Outcomes, condition_name
from tfjax.inference.classifier import Classifier
from tfjax.progress import log, progress
from tfjax.text import some_of


def evaluate(
    classifier: Classifier,
    corpus: Corpus,
    noises: Corpus | None = None,
    *,
    snrs: Sequence[float | None] = SNRS,
    seed: int = 0,
    every_noise: bool = False,
) -> Evaluation:
    """Scores the corpus's "test" clips, or all of them where it has no split.

    Args:
        classifier: The model.
        corpus: The data.
        noises: What `read_noises` gives. None takes the built-in synthetic ones.
        snrs: The conditions, in dB, where None is clean. A clip meets the same stretch of noise in each.
        seed: Decides each clip's noise and its stretch.
        every_noise: Whether each noise gets all of the clips, or an equal share.
    """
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
    """Warns of loaded clips that make a score misleading, and returns how many the model was trained on."""
    if seen := [clip.name for clip in corpus.recordings if clip.digest in classifier.trained_on]:
        log.warning(
            "The model was trained on %d of these %d clips, so the scores are too high: %s",
            *(len(seen), len(corpus), some_of(seen, 3)),
        )
    if unknown := sorted(set(corpus.labels) - set(classifier.labels)):
        log.warning("The model was not trained on these labels, so their clips count as wrong: %s", some_of(unknown))
    return len(seen)
