"""Nothing that is kept between runs may be stale or wrong."""

import dataclasses
import importlib.util
import os
import time
import types
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental.compilation_cache.compilation_cache import reset_cache

import tfjax
from tests.helpers import STORED
from tfjax.inference.model import require_fit
from tfjax.runtime import keeping, origins
from tfjax.runtime.keeping import Entry, shapes_of
from tfjax.runtime.programs import kept

LATER = time.time_ns() + 10**15


@pytest.fixture
def configure():
    before = jax.config.values
    changed = set()

    def update(name, value):
        changed.add(name)
        jax.config.update(name, value)
        reset_cache()

    yield update
    for name in {*changed, "jax_enable_compilation_cache"}:
        update(name, before[name])


@pytest.fixture(autouse=True)
def library(tmp_path, monkeypatch, configure):
    """Makes this a command with an empty cache, which has loaded one library. Gives the library's file."""
    (tmp_path / "site").mkdir()
    (file := tmp_path / "site/some_library.py").write_text("SCALE = 1")
    monkeypatch.syspath_prepend(file.parent)
    modules = {"some_library": importlib.util.module_from_spec(importlib.util.find_spec("some_library"))}
    monkeypatch.setattr(origins, "sys", types.SimpleNamespace(modules=modules))
    monkeypatch.setattr(keeping, "_process", None)
    configure("jax_compilation_cache_dir", str(tmp_path / "cache"))
    keeping.start_keeping(LATER)
    return file


@pytest.fixture
def entry():
    entry = Entry.of("name")
    entry.write(entry.prepare(), "value")
    assert Entry.of("name").read() == "value"
    return entry


def test_an_edit_voids_an_entry_even_with_the_old_size_and_time(entry, library):
    old = library.stat()
    while library.stat().st_ctime_ns == old.st_ctime_ns:  # The file system's clock moves in ticks.
        library.write_text("SCALE = 2")
        os.utime(library, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert entry.read() is None


def test_another_copy_of_a_library_voids_an_entry(entry, library, tmp_path, monkeypatch):
    (tmp_path / library.name).write_text("SCALE = 2")
    monkeypatch.syspath_prepend(tmp_path)
    assert entry.read() is None


def test_nothing_is_kept_of_code_that_changed_since_the_start(library):
    keeping.start_keeping(library.stat().st_ctime_ns)
    assert Entry.of("name").prepare() is None


@pytest.mark.parametrize("damage", [lambda b: b[:0], lambda b: b[:-1], lambda b: b.replace(b"value", b"valve")])
def test_a_damaged_entry_is_not_read(entry, damage):
    entry.path.write_bytes(damage(entry.path.read_bytes()))
    assert entry.read() is None


def test_each_thing_that_shapes_a_program_has_its_own_entry(monkeypatch, configure):
    recipe = tfjax.RobustRecipe()
    arrays = [{"a": np.ones(2, "f")}, {"b": np.ones(2, "f")}, {"a": np.ones(3, "f")}, {"a": np.ones(2, "i")}]
    parts = [recipe, dataclasses.replace(recipe, front_end=tfjax.BandPowers(fmin=7.0)), tfjax.load, tfjax.detect]
    entries = [Entry.of(part) for part in (*parts, *map(shapes_of, arrays))]
    for name, value in {"jax_enable_x64": True, "jax_default_matmul_precision": "bfloat16"}.items():
        configure(name, value)
        entries.append(Entry.of(recipe))
    monkeypatch.setenv("XLA_FLAGS", "--xla_cpu_enable_fast_math=true")
    entries.append(Entry.of(recipe))
    another = types.SimpleNamespace(fingerprint=lambda: 1)
    monkeypatch.setattr("jaxlib.xla_client.get_topology_for_devices", lambda _: another)
    entries.append(Entry.of(recipe))
    assert len({entry.path for entry in entries}) == len(entries)


def test_outside_code_has_no_entry():
    @dataclasses.dataclass(frozen=True)
    class Outside(tfjax.Optimiser):
        pass

    assert Entry.of(tfjax.RobustRecipe(optimiser=tfjax.Optimiser()))
    assert not Entry.of(tfjax.RobustRecipe(optimiser=Outside())) and not Entry.of(lambda: 1)


@pytest.mark.parametrize(
    "setting",
    [
        ("jax_enable_compilation_cache", False),
        ("jax_compilation_cache_max_size", 0),
        ("jax_compilation_cache_dir", "memory://cache"),
    ],
)
def test_nothing_is_kept_without_a_local_cache(monkeypatch, configure, setting):
    monkeypatch.setattr(keeping, "_process", None)
    configure(*setting)
    keeping.start_keeping(LATER)
    assert Entry.of("name") is None


def test_a_kept_pass_holds_only_for_the_same_model():
    model = tfjax.load(STORED / "baselines")
    with pytest.raises(tfjax.InputError, match="11 labels"):
        require_fit(model.recipe, 11, model.weights)
    with pytest.raises(tfjax.InputError, match="do not fit its weights"):
        require_fit(model.recipe, 12, jax.tree.map(lambda x: x[:2], model.weights))


def run(traced, scale=2.0):
    """As a new process would, calls one `pmap` from two threads."""

    def total(scale, x):
        traced.append(scale)
        return {"total": jnp.tanh(scale * x).sum()}

    program = kept(tfjax.Devices(1).pmap(total, static_broadcasted_argnums=0), "total", statics=1, devices=1)
    with ThreadPoolExecutor(2) as pool:
        for result in pool.map(program, [scale] * 2, np.ones((2, 1, 4), np.float32)):
            np.testing.assert_allclose(result["total"], [4 * np.tanh(scale)], 1e-6)


def test_a_program_is_traced_once_also_where_jax_has_cached_it(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(keeping, "_process", None)
        run([])
    assert any(tmp_path.glob("cache/*-cache"))
    traced = []
    for scale in (2.0, 2.0, 3.0, 2.0, 3.0):
        run(traced, scale)
    assert traced == [2.0, 3.0]


@pytest.mark.filterwarnings("ignore:Error .* persistent compilation cache")
def test_a_program_runs_where_the_cache_cannot_be_written(library, configure):
    configure("jax_compilation_cache_dir", str(library / "cache"))
    run(traced := [])
    run(traced)
    assert traced == [2.0, 2.0] and jax.config.values["jax_enable_compilation_cache"]
