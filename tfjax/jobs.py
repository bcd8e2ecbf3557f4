"""From a corpus and a recipe to a classifier."""

import dataclasses
import itertools
import time
from typing import Any

import jax
import numpy as np

from tfjax.data.corpus import Corpus
from tfjax.data.noises import load_noises
from tfjax.errors import InputError, require_count
from tfjax.evaluation.thresholds import choose_decoding, hold_out
from tfjax.inference.classifier import Classifier, load
from tfjax.inference.migrations import migrate_run
from tfjax.progress import log
from tfjax.recipes.base import RECIPES, Decoding, Recipe, decoding_of
from tfjax.runtime.hosts import folder_of_first_process, on_first_process
from tfjax.runtime.runs import Callback, Run
from tfjax.text import printable, some_of


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    """All that decides what is learnt, checked and loaded."""

    recipe: Recipe
    corpus: Corpus
    noises: Corpus | None
    seed: int
    seconds_to_prepare: float = 0.0

    @classmethod
    def prepare(cls, recipe: Recipe, corpus: Corpus, noises: Corpus | None, seed: int) -> "Job":
        require_count(0, seed=seed)
        started = time.monotonic()
        if noises is not None and not recipe.trains_in_noise:
            raise InputError(f"the {recipe.name} recipe trains on clean clips, so it takes no training noise")
        corpus = corpus.part("train")
        if not corpus.labels:
            raise InputError("the training data holds no events")
        if len(corpus.labels) < recipe.least_classes:
            raise InputError(
                f"the {recipe.name} recipe needs at least two classes, and the data has only {some_of(corpus.labels)}"
            )
        recipe = recipe.settled(corpus)
        noises = load_noises(noises, recipe.sample_rate) if noises else None
        corpus = corpus.load(recipe.sample_rate, only_clips=recipe.streams)
        return cls(recipe, corpus, noises, seed, time.monotonic() - started)

    def description(self) -> dict[str, Any]:
        return {
            "recipe": self.recipe.name,
            "seed": self.seed,
            "data": {
                "clips": len(self.corpus),
                "classes": len(self.corpus.labels),
                "digest": self.corpus.digest,
            },
            "train_noise": self.noises.digest if self.noises else None,
            "settings": self.recipe.settings(),
        }

    def fit(self, run: Run) -> Classifier:
        """Trains. A recipe that detects gets its thresholds from data that is held out."""
        started, decoding = time.monotonic() - self.seconds_to_prepare, decoding_of(self.recipe)
        corpus, held_out = hold_out(self.corpus, self.seed) if decoding and decoding.tune else (self.corpus, None)
        weights, draft = jax.device_get(self.recipe._fit_beside(corpus, held_out, self.noises, self.seed, run, started))
        digests = frozenset(recording.digest for recording in self.corpus.recordings if recording.digest)
        classifier = Classifier(self.recipe, self.corpus.labels, weights, digests, run.devices)
        if not decoding:
            return classifier
        score = "There is too little data to hold any out, so detection keeps its default thresholds"
        if held_out:
            unaware = dataclasses.replace(classifier, weights=draft)
            decoding, f1 = choose_decoding(classifier, unaware, held_out, self.noises, self.seed)
            score = _validation_score(unaware, held_out, f1)
        log.info("%s", _described(decoding, classifier.labels))
        if decoding.tune:
            log.info("%s", score)
        return dataclasses.replace(classifier, recipe=dataclasses.replace(self.recipe, decoding=decoding))  # type: ignore[type-var]


def _validation_score(classifier: Classifier, held_out: Corpus, event_f1: float) -> str:
    if not held_out.of_clips:
        return f"Validation on {len(held_out)} held-out recordings: event F1 {event_f1:.3f}"
    named = [classifier.labels[index] for index in classifier.probabilities(held_out.audio).argmax(1)]
    accuracy = np.mean([label == clip.label for label, clip in zip(named, held_out.recordings, strict=True)])
    return f"Validation on {len(held_out)} held-out clips: accuracy {accuracy:.1%}, event F1 in noise {event_f1:.3f}"


def _described(decoding: Decoding, labels: tuple[str, ...]) -> str:
    lines = [f"It detects {'one label' if decoding.exclusive else 'any labels'} at a time:"]
    for label, rules in zip(labels, itertools.cycle(decoding.rules)):
        text = f"threshold {rules.threshold:g}, at least {rules.shortest:g} s, pauses to {rules.longest_pause:g} s"
        lines.append(f"  {printable(label)}: {'background' if label in decoding.background else text}")
    return "\n".join(lines)


def train(
    corpus: Corpus,
    recipe: Recipe | str = "robust",
    *,
    noises: Corpus | None = None,
    seed: int = 0,
    run: Run | None = None,
    callback: Callback | None = None,
) -> Classifier:
    """Trains on the corpus's "train" recordings, or on all of them where it has no split.

    Args:
        corpus: Labelled clips, or recordings with events.
        recipe: A recipe's config, or its name for its defaults.
        noises: Recordings to train in, for a recipe that trains in noise.
        seed: Decides the first weights, the noise and the order of batches.
        run: The devices, and a folder for checkpoints, which becomes the model folder. By default, every device
            is used and nothing is written.
        callback: Called with the `StepFigures` of each step, in place of the run's own. The steps come a dozen at a
            time. A recipe that trains no network takes no steps.

    Returns:
        The classifier, on every host.
    """
    recipe = RECIPES[recipe]() if isinstance(recipe, str) else recipe
    run = run or Run()
    if callback is not None:
        run = dataclasses.replace(run, callback=callback)
    if run.folder:
        recipe.require_registered()
    with run.claim():
        job = Job.prepare(recipe, corpus, noises, seed)
        if run.folder and not run.begin(job.description(), migrate_run):
            with folder_of_first_process(run.folder) as folder:
                return load(folder, run.devices)
        classifier = job.fit(run)
        save_model(classifier, run)
        run.finish()
        return classifier


def save_model(classifier: Classifier, run: Run) -> None:
    """Saves into the folder of a claimed run, if it has one. Every process waits until the model is on disk."""
    if (folder := run.folder) is not None:
        on_first_process(lambda: classifier.save(folder, overwrite=True))
