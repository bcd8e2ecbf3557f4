"""The one work-around for XLA's FFT on a CPU.

From jax 0.11 it waits for XLA's thread pool. So programs that run at once, on virtual devices or from several threads,
wait for each other forever if they fill that pool.
"""

import os

import jax

POOL_SIZE = "PJRT_NPROC"


def make_room(programs: int) -> None:
    """Sizes the pool before JAX starts, unless the user has. Only a command may, since it sets the environment."""
    if programs > 1:
        os.environ.setdefault(POOL_SIZE, str(max(os.cpu_count() or 1, _threads_for(programs))))


def has_room(programs: int) -> bool:
    """Whether so many programs are known to be safe at once."""
    waits = jax.__version_info__ >= (0, 11) and jax.default_backend() == "cpu"
    return not waits or int(os.environ.get(POOL_SIZE) or 0) >= _threads_for(programs)


def _threads_for(programs: int) -> int:
    return 2 * programs + 1
