"""Finds the step at which the fusion paper's system loses its accuracy in noise, by giving it what it cannot know.

    python -m experiments.diagnosis --data=rwcp --noise=validation-noises/

It trains on five eighths of the training clips and scores the rest, so it never hears a test clip.
"""

import collections
import dataclasses
import sys
from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from absl.flags import FlagValues
from jax import Array

from experiments import common
from experiments.comparison import define_trials, report_rows, seeds
from tfjax.cli.program import run_program
from tfjax.data.corpus import Corpus
from tfjax.data.noises import draw_stretches, share_noises
from tfjax.evaluation.scores import Evaluation, Outcomes, condition_name
from tfjax.features.fusion import Fusion, Windows, denoised, windows_at_regions
from tfjax.features.images import feature_image
from tfjax.inference.classifier import Classifier
from tfjax.jobs import Job
from tfjax.progress import log
from tfjax.recipes.base import Weights
from tfjax.recipes.fusion.recipe import FusionRecipe, vote
from tfjax.reports import plotting
from tfjax.reports.accuracies import condition_label, with_provenance
from tfjax.runtime.batching import Batch, pad_clips
from tfjax.runtime.runs import Run
from tfjax.signal.framing import frame_count, mean_frame
from tfjax.signal.mixing import mix_at_snr
from tfjax.text import printable

SNRS = (None, 10, 0)
HEADLINE = "as it is"
RECIPE = FusionRecipe().settled()
# A clean clip has no noise, so a system that knows the true noise subtracts nothing in training.
KNOWS_THE_NOISE = dataclasses.replace(RECIPE, front_end=dataclasses.replace(RECIPE.front_end, denoise=False))
ROWS = {RECIPE: (HEADLINE, "the clean clip's regions"), KNOWS_THE_NOISE: ("the true noise spectrum", "both")}


def oracle_windows(fusion: Fusion, clean: Array, mixed: Array, lengths: Array) -> tuple[Windows, Windows]:
    """The mixture's windows at its own regions, and at the clean clip's.

    A front end that does not denoise has the mean spectrum of the true noise subtracted.
    """
    images = [feature_image(mixed, feature=feature, lengths=lengths) for feature in fusion.images]
    if not fusion.denoise:
        for index, feature in enumerate(fusion.images):
            noise = feature_image(mixed - clean, feature=feature, lengths=lengths)
            images[index] = jnp.maximum(images[index] - mean_frame(noise, frame_count(lengths, feature.hop)), 0)
    images = list(denoised(fusion, images, lengths))
    guide, *_ = denoised(fusion, [feature_image(clean, feature=f, lengths=lengths) for f in fusion.images], lengths)
    return windows_at_regions(fusion, images, images[0], lengths), windows_at_regions(fusion, images, guide, lengths)


def _probabilities(
    model: tuple[FusionRecipe, int], weights: Weights, clean: Array, noise: Array, snr_db: Array, lengths: Array
) -> Array:
    (recipe, classes), mixed = model, mix_at_snr(clean, noise, snr_db, lengths=lengths)
    both = oracle_windows(recipe.front_end, clean, mixed, lengths)
    return jnp.stack([vote(recipe, weights, windows, classes) for windows in both], 1)


def _score(classifier: Classifier, corpus: Corpus, noises: Corpus, kinds: np.ndarray, seed: int) -> list[Evaluation]:
    """At the mixtures' own regions, and at the clean clips'. `kinds` gives each clip's noise."""
    clips, devices, labels = corpus.audio, classifier.devices, np.array(classifier.labels, object)
    stretches = draw_stretches(noises.audio, kinds, [len(clip) for clip in clips], [seed, 5])
    names, truths = np.array([(clip.name, clip.label) for clip in corpus.clips], object).T
    heard, shared = np.array([noise.label for noise in noises.clips], object)[kinds], (classifier.weights,)

    def outcomes(snr: float | None) -> list[Outcomes]:
        def of_batch(batch: Batch) -> np.ndarray:
            (audio, lengths), (noise, _) = pad_clips(clips, batch), pad_clips(stretches, batch)
            arrays = audio, noise * (snr is not None), np.full(batch.rows, snr or 0, np.float32), lengths
            return devices.map_rows(_probabilities, (classifier.recipe, len(labels)), *arrays, shared=weights)

        noise = np.full(len(clips), "", object) if snr is None else heard
        rows = np.stack(devices.map_batches(of_batch, clips), 1)
        return [Outcomes(names, noise, truths, labels[row.argmax(1)], row.max(1)) for row in rows]

    weights, conditions = devices.replicate(shared), list(map(condition_name, SNRS))
    rows = zip(*map(outcomes, SNRS), strict=True)
    return [Evaluation(dict(zip(conditions, row, strict=True)), corpus.synthetic, noises.synthetic) for row in rows]


def _trial(experiment: common.Experiment, recipe: FusionRecipe, seed: int) -> dict[str, Evaluation]:
    corpus, noises = experiment.corpus.with_split(seed).part("train"), experiment.noises
    corpus = corpus.having(dataclasses.replace(clip, split=None) for clip in corpus.recordings).with_split(seed)
    job, validation = Job.prepare(recipe, corpus, None, seed), corpus.part("test")
    passes = [share_noises(validation.targets, len(noises), [seed, 4])]
    if experiment.values.every_noise:
        passes = [np.full(len(validation.clips), kind) for kind in range(len(noises))]

    def measure(run: Run) -> dict[str, Evaluation]:
        classifier = job.fit(run)
        scores = [_score(classifier, validation, noises, kinds, seed) for kinds in passes]
        return {name: Evaluation.join(parts) for name, *parts in zip(ROWS[recipe], *scores, strict=True)}

    return experiment.remembered(f"{ROWS[recipe][0]}, seed {seed}", job.description(), measure)


def _commonest_mistakes(trials: Sequence[Outcomes], count: int = 10) -> str:
    outcomes = Outcomes.join(trials)
    wrong = outcomes.where(~outcomes.correct)
    pairs = collections.Counter(zip(wrong.label, wrong.predicted, strict=True)).most_common(count)
    return ", ".join(f"{label} as {predicted} ({times})" for (label, predicted), times in pairs) or "none"


def define(values: FlagValues) -> None:
    define_trials(values)
    common.define_flags(values)


def main(values: FlagValues) -> None:
    experiment = common.Experiment.start(values, "diagnosis", RECIPE.sample_rate)
    settings = {name: recipe.settings() for recipe, names in ROWS.items() for name in names}
    experiment.run.begin({"table": "diagnosis", "settings": settings} | experiment.protocol())
    results = collections.defaultdict(list)
    for seed in seeds(values):
        for recipe in ROWS:
            for name, evaluation in _trial(experiment, recipe, seed).items():
                results[name].append(evaluation)

    errors = {condition_label(c): [trial.conditions[c] for trial in results[HEADLINE]] for c in ("clean", "0")}
    for condition, trials in errors.items():
        log.info("The commonest mistakes, %s: %s", condition, printable(_commonest_mistakes(trials)))
    assert experiment.run.folder is not None
    title = with_provenance("validation clips", results[HEADLINE][0].provenance)
    plotting.save_figures(plotting.class_errors(errors, title), experiment.run.folder / "errors")
    report_rows(experiment, results, {}, HEADLINE, settings)
    experiment.run.finish()


if __name__ == "__main__":
    sys.exit(run_program(__doc__, define, main))
