"""Searching many files, on one host or divided over several."""

import hashlib
import itertools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import jax

from tfjax.errors import InputError
from tfjax.inference.classifier import Classifier
from tfjax.inference.detection import search_files
from tfjax.inference.searching import Found, Search
from tfjax.progress import log, progress
from tfjax.runtime.batching import in_groups
from tfjax.runtime.hosts import of_every_process
from tfjax.runtime.storage import digest_arrays
from tfjax.text import printable

SHARE_FILES, SHARE_BYTES = 128, 2**27  # The most that a host searches between two exchanges of results.


def model_digest(classifier: Classifier) -> str:
    """The same for two models only if they give the same events."""
    parts = [classifier.recipe.name, classifier.recipe.settings(), classifier.labels, digest_arrays(classifier.weights)]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def search_archive(
    classifier: Classifier, files: Sequence[Path], threshold: float | None, channel: int | None
) -> Iterator[Found]:
    """Each of the first process's files with its events, in their order. Every process must read this to its end."""
    searches = [Search.of(path) for path in files]
    if jax.process_count() > 1:
        return _divided(classifier, searches, threshold, channel)
    return _alone(classifier, searches, threshold, channel)


def _alone(
    classifier: Classifier, searches: list[Search], threshold: float | None, channel: int | None
) -> Iterator[Found]:
    with progress("Listening", sum(search.size for search in searches)) as advance:
        yield from search_files(classifier, searches, threshold, channel, advance)


def _divided(
    classifier: Classifier, searches: list[Search], threshold: float | None, channel: int | None
) -> Iterator[Found]:
    """The hosts take runs of files of about equal size, a round at a time, and need no disk in common."""
    settings = of_every_process([model_digest(classifier), threshold, channel])
    if other := next((rank for rank, own in enumerate(settings) if own != settings[0]), None):
        raise InputError(f"process {other} has another model, --threshold or --channel than process 0")
    searches = [Search.from_json(saved) for saved in of_every_process([search.to_json() for search in searches])[0]]
    hosts, sizes = jax.process_count(), [search.size for search in searches]
    shares = in_groups(sizes, min(-(-len(sizes) // hosts), SHARE_FILES), min(-(-sum(sizes) // hosts), SHARE_BYTES))
    with progress("Listening", sum(sizes)) as advance:
        while this_round := list(itertools.islice(shares, hosts)):
            own = searches[this_round[jax.process_index()]] if jax.process_index() < len(this_round) else []
            for search, events in search_files(classifier, own, threshold, channel, lambda _: None):
                search.events = list(events)
            for rank, share in enumerate(of_every_process([search.to_json() for search in own])):
                for search in map(Search.from_json, share):
                    if rank and search.damaged:  # That host shows no warnings.
                        log.warning("%s: damaged", printable(search.path))
                    if rank and search.error:
                        search.error += f" (in process {rank})"
                    events, search.events = search.events, []
                    yield search, events
            advance(sum(sizes[this_round[0].start : this_round[-1].stop]))
