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
