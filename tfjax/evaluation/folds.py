"""Cross-validation over a corpus's folds."""

import dataclasses
from collections.abc import Iterator

from tfjax.data.corpus import Corpus
from tfjax.errors import InputError


def fold_splits(corpus: Corpus) -> Iterator[tuple[str, Corpus]]:
    """Each fold's name, and the corpus with that fold as its "test" recordings and the others as "train".

    Args:
        corpus: Recordings that have folds, as a manifest's `fold` column gives them.
    """
    folds = sorted({r.fold for r in corpus.recordings if r.fold}, key=lambda fold: (len(fold), fold))
    if len(folds) < 2:
        raise InputError(
            "cross-validation needs a manifest whose fold column has at least two values, or the subfolders fold1, "
            "fold2 and so on"
        )

    def split(fold: str) -> Corpus:
        return corpus.having(
            dataclasses.replace(r, split="test" if r.fold == fold else "train") for r in corpus.recordings
        )

    return ((fold, split(fold)) for fold in folds)
