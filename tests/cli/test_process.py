"""The `tfjax` program, in processes of its own."""

import shutil

from tests.helpers import STORED, contents, start_python


def test_a_second_run_gives_the_same_without_flax_or_orbax(tmp_path):
    model = shutil.copytree(STORED / "robust", tmp_path / "model")
    before = contents(model)

    def predict():
        arguments = "-X", "importtime", "-m", "tfjax", "predict", model, STORED / "buzz.flac", "missing.wav"
        process = start_python(*arguments, cwd=tmp_path, env={"JAX_COMPILATION_CACHE_DIR": str(tmp_path / "cache")})
        out, err = process.communicate(timeout=120)
        assert process.returncode == 1 and "error: missing.wav" in err and "buzz.flac,buzz," in out
        packages = {line.rpartition("|")[2].strip() for line in err.splitlines()}
        return out, packages & {"flax", "optax", "orbax", "rich", "scipy", "sklearn"}

    (first, cold), (second, warm) = predict(), predict()
    assert first == second and "flax" in cold and "orbax" not in cold and warm == set()
    assert contents(model) == before
