"""Reads a folder of clips as its owner laid it out: by class, and perhaps by split or fold."""

import re
import unicodedata
from pathlib import Path

from tfjax.data.recording import Recording
from tfjax.errors import InputError
from tfjax.progress import log
from tfjax.text import printable, some_of

Places = dict[Path, tuple[str, ...]]  # The folders above each file.

_FILLER = r"(?:audio|sounds?|clips?|wavs?|files?|data(?:set)?|set|split|samples?|recordings?|\d+|[\s_.-])*"
ROLES = {
    "train": rf"{_FILLER}train(?:ing)?{_FILLER}",
    "test": rf"{_FILLER}(?:test(?:ing)?|held[\s_-]?out){_FILLER}",
    "validation": rf"{_FILLER}(?:val|valid|validation|dev|development|eval|evaluation){_FILLER}",
    "fold": r"fold[\s_-]?\d+",
    "noise": rf"{_FILLER}(?:noises?|backgrounds?|background[\s_-]?noises?){_FILLER}",
}


def role(folder_name: str) -> str | None:
    """What a folder of this name holds, if not a class.

    >>> role("Training"), role("audio_test"), role("fold3"), role("train horn")
    ('train', 'test', 'fold', None)
    """
    return next((name for name, pattern in ROLES.items() if re.fullmatch(pattern, folder_name, re.IGNORECASE)), None)


def fold_number(folder_name: str) -> str:
    return str(int(re.sub(r"\D", "", folder_name)))


def read_folder(folder: Path, files: list[Path]) -> list[Recording]:
    """The clips in `CLASS/`, `SPLIT/CLASS/`, `CLASS/SPLIT/` or `FOLD/CLASS/`."""
    places = {file: file.relative_to(folder).parts[:-1] for file in files}
    try:
        if not any(places.values()):
            raise InputError("put the clips in one subfolder for each class, or a label file beside each recording")
        return _clips(_without(places, [file for file, parts in places.items() if not parts]))
    except InputError as error:
        raise InputError(f"{printable(folder)}: {error}") from None


def _clips(places: Places) -> list[Recording]:
    tops = {top: role(top) for top in sorted({parts[0] for parts in places.values()})}
    roles, nested = set(tops.values()), {parts[0] for parts in places.values() if len(parts) > 1}
    if roles - {"noise"} == {"fold"} and nested >= (folds := {top for top in tops if tops[top] == "fold"}):
        places = _classes_below(places, folds)
        return [_clip(file, parts[1], fold=fold_number(parts[0])) for file, parts in places.items()]
    splits = {top for top in nested if tops[top] in ("train", "test")}
    has_both = {"train", "test"} <= roles <= {"train", "test", "noise"}
    if (has_both and splits >= {top for top in tops if tops[top] == "train"}) or splits == set(tops):
        return [_clip(file, parts[1], split=tops[parts[0]]) for file, parts in _classes_below(places, splits).items()]
    # A train may be a class among others, and so may a noise.
    lone_train = roles == {"train", "noise"} and splits
    if roles & {"test", "fold"} or {"train", "validation"} <= roles or lone_train:
        suspects = some_of([top for top in tops if tops[top] not in (None, "noise")])
        raise InputError(
            f"the subfolders {suspects} look like splits or folds, and would be taken for classes; lay the clips out "
            "as train/CLASS and test/CLASS with nothing else beside them, name one such subfolder itself, or list the "
            "clips in a manifest"
        )
    if len(tops) > 1 and all(len(parts) > 1 and role(parts[1]) in ("train", "test") for parts in places.values()):
        return [_clip(file, parts[0], split=role(parts[1])) for file, parts in places.items()]
    if inner := sorted({"/".join(p[: n + 1]) for p in places.values() for n in range(len(p)) if role(p[n]) == "test"}):
        raise InputError(
            f"{some_of(inner)} look like test clips, which would be trained on; name the folder that holds train and "
            "test, or list the clips in a manifest"
        )
    return [_clip(file, parts[0]) for file, parts in places.items()]


def _classes_below(places: Places, tops: set[str]) -> Places:
    """The files in the class folders of `tops`."""
    if noises := sorted({parts[0] for parts in places.values() if role(parts[0]) == "noise"}):
        log.warning("Left out, since it is no class: %s. --train_noise and --noise take noises", some_of(noises))
    kept = {file: parts for file, parts in places.items() if parts[0] not in noises}
    return _without(kept, [file for file, parts in kept.items() if parts[0] not in tops or len(parts) == 1])


def _without(places: Places, loose: list[Path]) -> Places:
    if loose:
        names = ["/".join([*places[file], file.name]) for file in loose]
        log.warning("Left out, since they are in no class's subfolder: %s", some_of(names))
    return {file: places[file] for file in sorted(places.keys() - set(loose))}


def _clip(file: Path, label: str, **fields: str | None) -> Recording:
    return Recording.clip(str(file), unicodedata.normalize("NFC", label), **fields)
