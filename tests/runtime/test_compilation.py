"""The programs' compilation cache, in a process of its own, since JAX opens its cache once."""

import os

import platformdirs
import pytest

from tests.helpers import start_python
from tfjax.runtime import compilation

PROGRAM = """
import sys, jax
from tfjax.cli.program import run_program

def kept(x): return x + 1
def damaged(x): return x * 2
def main(_): print(jax.jit(kept)(1), jax.jit(damaged)(2))

sys.exit(run_program("", lambda _: None, main, []))
"""


def run():
    process = start_python("-c", PROGRAM)
    assert process.communicate(timeout=120) == ("2 4\n", "") and process.returncode == 0


def test_the_cache_stays_within_its_size_and_replaces_a_damaged_entry(tmp_path, monkeypatch):
    monkeypatch.delenv("JAX_COMPILATION_CACHE_DIR")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "[cache]"))
    (cache := platformdirs.user_cache_path("tfjax") / "compiled").mkdir(parents=True)
    for age in (1, 2, 3):  # Sparse files of 200 MiB, with no files of access times beside them.
        (entry := cache / f"jit_old-{age}-cache").touch()
        os.truncate(entry, 200 * 2**20)
        os.utime(entry, (1e9 - age, 1e9 - age))
    run()
    assert sorted(path.name for path in cache.glob("jit_old-*")) == ["jit_old-1-cache", "jit_old-2-cache"]

    [kept], [damaged] = cache.glob("jit_kept-*"), cache.glob("jit_damaged-*")
    written_at, half = kept.stat().st_mtime_ns, damaged.stat().st_size // 2
    os.truncate(damaged, half)
    monkeypatch.setenv("JAX_COMPILATION_CACHE_MAX_SIZE", str(2**20))
    run()
    assert damaged.stat().st_size > half and kept.stat().st_mtime_ns == written_at
    assert set(cache.iterdir()) == {kept, damaged}


@pytest.mark.parametrize(
    ("named", "left"), [(False, {"new.tfjax-kept", "middle-cache"}), (True, {"middle-cache", "old-cache"})]
)
def test_what_tfjax_keeps_counts_towards_the_limit_and_gives_way_in_a_named_folder(tmp_path, named, left):
    for age, name in enumerate(["new.tfjax-kept", "middle-cache", "old-cache", ".partial-killed.tfjax-kept"]):
        (tmp_path / name).write_bytes(bytes(100))
        os.utime(tmp_path / name, (1e9 - age, 1e9 - age))
    compilation._prune(tmp_path, 250, spare_compiled=named)
    assert {path.name for path in tmp_path.iterdir()} == left
