"""From a corpus and a recipe to a classifier."""

import dataclasses
from typing import Any

import jax

from tfjax.data.corpus import Corpus
from tfjax.data.noises import load_noises
from tfjax.errors import InputError, require_count
from tfjax.inference.classifier import Classifier, load
from tfjax.inference.migrations import migrate_run
from tfjax.recipes.base import RECIPES, Recipe
from tfjax.runtime.hosts import folder_of_first_process, on_first_process
from tfjax.runtime.runs import Run
from tfjax.text import some_of


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    """All that decides what is learnt, checked and loaded."""

    recipe: Recipe
    corpus: Corpus
    noises: Corpus | None
    seed: int

    @classmethod
    def prepare(cls, recipe: Recipe, corpus: Corpus, noises: Corpus | None, seed: int) -> "Job":
        require_count(0, seed=seed)
        if noises is not None and not recipe.trains_in_noise:
            raise InputError(f"the {recipe.name} recipe trains on clean clips, so it takes no training noise")
        corpus = corpus.part("train")
        if len(corpus.labels) < 2:
            raise InputError(f"training needs at least two classes, and the data has only {some_of(corpus.labels)}")
        noises = load_noises(noises, recipe.sample_rate) if noises else None
        corpus = corpus.load(recipe.sample_rate)
        return cls(recipe.settled(corpus), corpus, noises, seed)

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
        weights = jax.device_get(self.recipe.fit(self.corpus, self.noises, self.seed, run))
        digests = frozenset(recording.digest for recording in self.corpus.recordings if recording.digest)
        return Classifier(self.recipe, self.corpus.labels, weights, digests, run.devices)


def train(
    corpus: Corpus,
    recipe: Recipe | str = "robust",
    *,
    noises: Corpus | None = None,
    seed: int = 0,
    run: Run | None = None,
) -> Classifier:
    """Trains on the corpus's "train" clips, or on all of them where it has no split.

    Args:
        corpus: The labelled sounds.
        recipe: A recipe's config, or its name for its defaults.
        noises: Recordings to train in, for a recipe that trains in noise.
        seed: Decides the first weights, the noise and the order of batches.
        run: The devices, and a folder for checkpoints, which becomes the model folder. By default, every device
            is used and nothing is written.

    Returns:
        The classifier, on every host.
    """
    recipe = RECIPES[recipe]() if isinstance(recipe, str) else recipe
    run = run or Run()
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
