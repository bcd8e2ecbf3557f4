"""A run: where and on what training happens. Nothing here changes what is learnt."""

import contextlib
import dataclasses
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from tfjax.errors import InputError, require_positive
from tfjax.files import PARTIAL, detach, remove, write_json
from tfjax.runtime.checkpoints import CHECKPOINTS, Journal
from tfjax.runtime.devices import Devices, from_first_process, is_first_process
from tfjax.runtime.hosts import on_first_process
from tfjax.runtime.locks import lock_folder
from tfjax.text import printable

DESCRIPTION = "run.json"
FORMAT = 2  # Of a run's folder, and of the model in it.
ANY = ...  # In a migrated description, a setting that the resuming command may choose.

Json = dict[str, Any]
Migration = Callable[[Json], Json]  # Of an earlier format's description.


class StepFigures(NamedTuple):
    """What a callback is told of one step of training.

    Args:
        step: Counted from 1 in each stage. A resumed run goes on from its checkpoint.
        loss: The mean over the step's batch, on all devices.
        learning_rate: The rate of this step.
        steps: The stage's last step, as now planned. None while a timed run measures its pace.
        stage: What is being trained: "network", "encoder", or "rbm1" and "rbm2" in the DNN's pre-training.
        validation_error: The error on the held-out data, after the steps at which it is measured. Otherwise None.
    """

    step: int
    loss: float
    learning_rate: float
    steps: int | None
    stage: str
    validation_error: float | None


Callback = Callable[[StepFigures], object]


@dataclasses.dataclass(frozen=True)
class Run:
    """Where training keeps its work, and the devices that it runs on.

    Args:
        folder: Gets the checkpoints, the loss log and at the end the model. Only the first process touches it, and
            only one run at a time. With None, nothing is written.
        devices: The devices to split each batch over.
        checkpoint_seconds: The time between checkpoints. With 0, one is saved every few steps.
        resume: Go on with the run in `folder`, which must have the same data and settings, or start it if there is
            none. A finished run gives its model.
        overwrite: Replace what `folder` holds, each time that this run is used. Without this or `resume`, a folder
            that holds anything is refused.
        callback: Called with the `StepFigures` of each step, in order, on every host.
    """

    folder: Path | None = None
    devices: Devices = dataclasses.field(default_factory=Devices)
    checkpoint_seconds: float = 60.0
    resume: bool = False
    overwrite: bool = False
    callback: Callback | None = None

    def __post_init__(self) -> None:
        if not (self.callback is None or callable(self.callback)):
            raise InputError(f"callback={self.callback!r} must be a function of one argument, such as print")
        if not self.checkpoint_seconds >= 0:
            require_positive(checkpoint_seconds=self.checkpoint_seconds)
        if self.resume and self.overwrite:
            raise InputError("choose one of --resume and --overwrite")
        if self.folder is not None:
            object.__setattr__(self, "folder", Path(self.folder))
        if self.folder is not None and jax.process_count() == 1:  # Several hosts are refused together, by `claim`.
            self._require_usable(self.folder)

    @property
    def own_folder(self) -> Path | None:
        """The folder, in the one process that writes to it."""
        return self.folder if self.folder is not None and is_first_process() else None

    def journal(self, stage: str) -> Journal | None:
        return Journal(self.own_folder, stage) if self.own_folder else None

    @contextlib.contextmanager
    def claim(self) -> Iterator[None]:
        """Holds the folder against other runs, and checks what it holds now. Every process must enter this."""
        with contextlib.ExitStack() as stack:
            if (folder := self.folder) is not None:
                on_first_process(lambda: stack.enter_context(self._holding(folder)))
            yield

    def begin(self, description: Json, migrate: Migration | None = None) -> bool:
        """Records what a claimed run is, or checks that a resumed one is the same. False if it is already finished."""
        if (folder := self.folder) is None:
            return True
        unfinished = on_first_process(lambda: self._record(folder, {"format": FORMAT} | description, migrate))
        return bool(from_first_process(np.int32(bool(unfinished))))

    def finish(self) -> None:
        """Drops the checkpoints, once the results are on disk."""
        if (folder := self.own_folder) and (folder / CHECKPOINTS).exists():
            if (folder / DESCRIPTION).exists() or not any((folder / CHECKPOINTS).iterdir()):
                remove(folder / f"{PARTIAL}{CHECKPOINTS}")
                (folder / CHECKPOINTS).rename(folder / f"{PARTIAL}{CHECKPOINTS}")
            else:
                raise InputError(f"{printable(folder / CHECKPOINTS)}: tfjax did not write it, and will not remove it")
            for leftover in folder.glob(f"{PARTIAL}*"):
                remove(leftover)

    @contextlib.contextmanager
    def _holding(self, folder: Path) -> Iterator[None]:
        with lock_folder(folder):
            self._require_usable(folder)
            yield

    def _require_usable(self, folder: Path) -> None:
        resumable = (folder / DESCRIPTION).exists()
        if not (self.overwrite or (resumable and self.resume)):
            require_unused(folder, "; --resume goes on with it" if resumable else "")

    def _record(self, folder: Path, description: Json, migrate: Migration | None) -> bool:
        if self.resume and (folder / DESCRIPTION).exists():
            require_same(folder, _saved_description(folder, migrate), description)
            return (folder / CHECKPOINTS).exists()
        # In this order, no kill can leave old checkpoints under a new description.
        self.finish()
        (folder / CHECKPOINTS).mkdir(parents=True)
        detach(folder / DESCRIPTION)
        write_json(folder / DESCRIPTION, description)
        return True


def require_unused(path: Path, hint: str = "") -> None:
    """An output must be new, or a folder that holds nothing but hidden files and empty checkpoints."""
    if path.is_dir():
        content = [p for p in path.iterdir() if not p.name.startswith(".")]
        if all(p.name == CHECKPOINTS and p.is_dir() and not any(p.iterdir()) for p in content):
            return
    if path.exists():
        raise InputError(f"{printable(path)} already exists; choose another --out, or add --overwrite{hint}")


def _saved_description(folder: Path, migrate: Migration | None) -> Json:
    try:
        saved = json.loads((folder / DESCRIPTION).read_bytes())
        saved = migrate(saved) if migrate and "format" not in saved else saved
        if saved.get("format") == FORMAT:
            return saved
        cause = f"it has the format {saved.get('format', 1)}, and only the tfjax that began it can go on with it"
    except InputError as error:
        cause = str(error)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"{DESCRIPTION} is damaged ({printable(error)})"
    raise InputError(f"{printable(folder)} cannot be resumed: {cause}")


def require_same(folder: Path, saved: dict[str, Any], given: dict[str, Any]) -> None:
    old, new = dict(_flatten(saved)), dict(_flatten(json.loads(json.dumps(given))))
    changed = [key for key in old | new if old.get(key) not in (ANY, new.get(key))]
    if changes := [f"{key} was {old.get(key)!r} and is now {new.get(key)!r}" for key in changed]:
        raise InputError(f"{printable(folder)} cannot be resumed with other data or settings: {'; '.join(changes[:4])}")


def _flatten(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        yield from _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
