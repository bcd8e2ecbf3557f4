"""Writes the folder that is the review page."""

import collections
import importlib.resources
import json
import os
from collections.abc import Sequence
from pathlib import Path

from tfjax.audio.gaps import OnDamage
from tfjax.data.corpus import try_each
from tfjax.data.marks import ANNOTATED, Mark
from tfjax.errors import InputError
from tfjax.files import real_path, write_text
from tfjax.reports.review.cards import Card, short_digest, write_cards

MOST_EVENTS = 20_000  # The verdicts must fit the 5 MB that a browser keeps.
INDEX, EVENTS, CLIPS = "index.html", "events.js", "clips"
STATIC = ("review.css", "verdicts.js", "review.js", INDEX)
CLIP_FILES = tuple(f"{CLIPS}/{'[0-9a-f]' * 16}.{suffix}" for suffix in ("wav", "jpg"))
PAGE_FILES = (*STATIC, EVENTS, *CLIP_FILES)


def write_clips(
    folder: Path, marks: Sequence[Mark], context: float, channel: int | None, on_damage: OnDamage | None
) -> tuple[list[Card], list[str]]:
    """Writes each event's sound and picture. Gives their cards, and what is wrong with each recording that has none."""
    by_name = collections.defaultdict[str, dict[str, list[Mark]]](dict)
    for mark in marks:
        by_name[mark.recording.name].setdefault(os.path.abspath(mark.recording), []).append(mark)
    files = [(some, rank) for namesakes in by_name.values() for rank, some in enumerate(namesakes.values())]
    (folder / CLIPS).mkdir(exist_ok=True)
    results = try_each(lambda file: write_cards(file[0], file[1], folder / CLIPS, context, channel, on_damage), files)
    cards = [card for result in results if not isinstance(result, InputError) for card in result]
    return cards, [str(result) for result in results if isinstance(result, InputError)]


def write_page(folder: Path, title: str, cards: Sequence[Card], problems: Sequence[str]) -> None:
    """Writes the page, and removes the clips of an earlier one. Users' text is only ever data to its scripts."""
    content = {
        "key": short_digest(real_path(folder)),  # A page that is written there again finds the earlier verdicts.
        "title": title,
        "annotated": ANNOTATED,
        "problems": problems,
        "events": [card._asdict() for card in cards],
    }
    write_text(folder / EVENTS, f"const REVIEW = {json.dumps(content)};\n")
    for name in STATIC:
        write_text(folder / name, (importlib.resources.files(__package__) / "static" / name).read_text("utf-8"))
    remove_clips(folder, {card.clip for card in cards})


def remove_clips(folder: Path, kept: set[str]) -> None:
    """Removes the sounds and the pictures whose names are not `kept`, and their folder if that leaves it empty."""
    for pattern in CLIP_FILES:
        for file in folder.glob(pattern):
            if file.stem not in kept:
                file.unlink()
    if not any((folder / CLIPS).iterdir()):
        (folder / CLIPS).rmdir()
