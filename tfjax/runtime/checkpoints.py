"""The checkpoints and the loss log of one stage of training."""

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path

import jax

from tfjax.errors import InputError
from tfjax.files import detach, open_text, remove, write_rows, write_text
from tfjax.progress import log
from tfjax.runtime.devices import Tree
from tfjax.runtime.storage import load_arrays, save_arrays
from tfjax.text import printable

CHECKPOINTS = "checkpoints"
KEEP = 2
LOG_HEADER = "step,loss,learning_rate\n"


@dataclasses.dataclass(frozen=True)
class Journal:
    """Keeps `checkpoints/<stage>/<step>` and `<stage>.csv` in a run's folder."""

    folder: Path
    stage: str

    @property
    def _checkpoints(self) -> Path:
        return self.folder / CHECKPOINTS / self.stage

    @property
    def _log(self) -> Path:
        return self.folder / f"{self.stage}.csv"

    def save(self, state: Tree, step: int) -> None:
        """Older checkpoints, and what a killed save left, go only once the new one is whole."""
        remove(self._checkpoints / str(step))  # A damaged one, which `restore` passed over.
        save_arrays(self._checkpoints / str(step), _named_leaves(state))
        keep = [path for path in self._newest_first() if int(path.name) <= step][:KEEP]
        for path in set(self._checkpoints.iterdir()) - set(keep):
            remove(path)

    def restore(self, fresh: Tree) -> Tree:
        """The newest whole state, or `fresh` where there is no checkpoint."""
        paths = self._newest_first()
        for path in paths:
            try:
                saved = load_arrays(path)
            except InputError as error:
                if path == paths[-1]:
                    raise
                log.warning("Passing over %s", error)
                continue
            expected = _named_leaves(fresh)
            if {k: v.shape for k, v in saved.items()} != {k: v.shape for k, v in expected.items()}:
                raise InputError(f"{printable(path)}: the checkpoint is of another network")
            log.info("Resuming from step %s", path.name)
            return jax.tree.unflatten(jax.tree.structure(fresh), [saved[name] for name in expected])
        return fresh

    def start_log(self, step: int) -> None:
        """Keeps the rows up to `step`. Later ones are from work that was lost and will be done again."""
        rows = self._log.read_text().splitlines(keepends=True)[1 : step + 1] if step and self._log.exists() else []
        detach(self._log)
        write_text(self._log, LOG_HEADER + "".join(rows))

    def append_log(self, rows: Iterable[Sequence[object]]) -> None:
        with open_text(self._log, "a") as file:
            write_rows(file, rows)

    def _newest_first(self) -> list[Path]:
        paths = [path for path in self._checkpoints.glob("*") if path.name.isdigit()]
        return sorted(paths, key=lambda path: -int(path.name))


def _named_leaves(state: Tree) -> dict[str, Tree]:
    return {
        jax.tree_util.keystr(path, simple=True, separator="-"): leaf for path, leaf in jax.tree.leaves_with_path(state)
    }
