"""Starting, watching and comparing runs of the worker."""

import socket
import time

import jax
import numpy as np

import tfjax
from tests.helpers import start_python


def start(folder, *flags, program="worker", **env):
    environment = {"JAX_PLATFORMS": "cpu", **env}
    return start_python("-m", f"tests.training.{program}", f"--out={folder}", *flags, env=environment)


def on_loopback():
    """The flags of each of two hosts."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        joining = "--multihost", f"--coordinator=127.0.0.1:{probe.getsockname()[1]}", "--processes=2"
    return [(*joining, f"--process_id={rank}") for rank in range(2)]


def start_pair(folder, *flags, program="worker"):
    """Two hosts on loopback. They share no disk, so the second one's --out is somewhere else."""
    return [
        start(out, *flags, *joining, program=program, no_proxy="127.0.0.1")
        for joining, out in zip(on_loopback(), (folder, folder / "other host"), strict=True)
    ]


def finish(*processes, status=0):
    """Each process's messages."""
    try:
        messages = [process.communicate(timeout=300)[1] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [status] * len(processes), "\n".join(messages)
    return messages


def checkpoints(folder):
    return sorted(int(path.name) for path in folder.glob("checkpoints/loss/[0-9]*"))


def wait_for(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None, process.communicate()[1]
        assert time.monotonic() < deadline
        time.sleep(0.002)


def weights(folder):
    return np.concatenate(
        [leaf.ravel() for leaf in jax.tree.leaves(tfjax.load(folder).weights) if leaf.dtype.kind == "f"]
    )
