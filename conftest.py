"""Set-up for the tests and for the examples in the docs."""

import os

import hypothesis
import jaxtyping
import pytest

# Shape annotations are checked here, and only here.
jaxtyping.install_import_hook(
    ["tfjax.signal", "tfjax.features"], "beartype.beartype(conf=beartype.BeartypeConf(is_pep484_tower=True))"
)
hypothesis.settings.register_profile("quick", derandomize=True, deadline=None, max_examples=20, database=None)
hypothesis.settings.load_profile("quick")

collect_ignore = ["docs/learnable.md"]  # It needs two devices, so a test runs it in a process of its own.


@pytest.fixture(scope="session", autouse=True)
def private_caches(tmp_path_factory):
    """Workers and subprocesses share one compilation cache, which is not the user's."""
    import jax

    base = tmp_path_factory.getbasetemp()
    cache = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(cache))
        patch.setenv("JAX_COMPILATION_CACHE_DIR", str(cache / "jax"))
        patch.setenv("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
        jax.config.update("jax_compilation_cache_dir", str(cache / "jax"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        yield


@pytest.fixture(autouse=True)
def examples_run_in_an_empty_folder(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
