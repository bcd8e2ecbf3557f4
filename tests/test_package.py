import inspect

import tfjax
from tests import api_reference
from tests.helpers import run_python

IMPORT = """
import sys, jax
from jax._src import xla_bridge
before = dict(jax.config.values)
import tfjax
print([name for name in ("flax", "orbax", "soundfile", "sklearn", "matplotlib") if name in sys.modules])
print(xla_bridge.backends_are_initialized(), before == jax.config.values)
"""


def test_importing_loads_nothing_heavy_and_changes_nothing():
    assert run_python("-c", IMPORT).splitlines() == ["[]", "False True"]


def test_the_default_recipe_imports_no_library_that_only_training_and_tracing_need():
    code = "import sys, tfjax.recipes.robust.recipe; print({'flax', 'optax', 'orbax', 'scipy'} & set(sys.modules))"
    assert run_python("-c", code) == "set()\n"


RELEASED = """BandPowers Fusion InputError BaselineRecipe CentristRecipe Classifier Corpus Devices Event FusionRecipe
RobustRecipe Run detect detect_file evaluate fold_splits load make_scenes read_audio read_corpus read_noises
score_events train spectrogram cochleogram cqt"""


def test_every_name_can_be_seen():
    assert set(RELEASED.split()) <= set(tfjax.__all__) < set(dir(tfjax)) and "__version__" in dir(tfjax)
    assert tfjax.__version__[0].isdigit() and all(callable(getattr(tfjax, name)) for name in tfjax.__all__)


def test_every_argument_is_explained():
    unexplained = [
        f"{name}({argument.name})"
        for name, value in api_reference.entries()
        for argument in api_reference.parameters(value) or ()
        if f"\n    {argument.name}: " not in inspect.getdoc(value)
    ]
    assert unexplained == []


def test_the_reference_is_current_and_whole():
    written = api_reference.PAGE.read_text(encoding="utf-8")
    assert written == api_reference.page(), "run python -m tests.api_reference"
    assert all(f"### `{name}`" in written for name in tfjax.__all__)
