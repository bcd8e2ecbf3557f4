"""Cross-validation over a manifest's folds."""

import dataclasses
from collections.abc import Iterator

from tfjax.data.corpus import Corpus
from tfjax.errors import InputError


def fold_splits(corpus: Corpus) -> Iterator[tuple[str, Corpus]]:
    """Each fold's name, and the corpus with that fold as its "test" clips and the others as "train"."""
    folds = sorted({clip.fold for clip in corpus.clips if clip.fold}, key=lambda fold: (len(fold), fold))
    if len(folds) < 2:
        raise InputError("cross-validation needs a manifest whose fold column has at least two values")
    return (
        (
            fold,
            corpus.having(dataclasses.replace(c, split="test" if c.fold == fold else "train") for c in corpus.clips),
        )
        for fold in folds
    )
