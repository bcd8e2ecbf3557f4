import jax
import pytest

from tests.helpers import easy_corpus, write_corpus


@pytest.fixture(scope="session")
def sounds(tmp_path_factory):
    """A folder of three classes with eight clips each. Tests must not change it."""
    return write_corpus(tmp_path_factory.mktemp("sounds"), easy_corpus())


@pytest.fixture
def unoptimised():
    """For tests of tiny arrays, whose time all goes to compiling."""
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)
