"""The flags that several programs share, each defined once."""

import contextlib
import datetime
import logging
import os
import re
import socket
import uuid
from pathlib import Path

import jax
from absl import flags
from absl.flags import FlagValues

from tfjax.cli.outputs import protect
from tfjax.cli.program import until_exit
from tfjax.configs import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from tfjax.data.corpus import Corpus
from tfjax.data.sources import read_corpus
from tfjax.errors import InputError
from tfjax.features.transforms import FEATURES
from tfjax.progress import log
from tfjax.runtime.devices import Devices, is_first_process
from tfjax.runtime.hosts import on_first_process
from tfjax.runtime.runs import Run
from tfjax.runtime.threads import make_room
from tfjax.signal.arrays import SAMPLE_RATE

HEARTBEAT_SECONDS = 30


def define_seed(values: FlagValues) -> None:
    text = "Decides the split, the noise, the weights and the order of batches."
    flags.DEFINE_integer("seed", 0, text, lower_bound=0, upper_bound=2**31 - 1, flag_values=values)


def define_output(values: FlagValues, text: str) -> None:
    flags.DEFINE_string("out", None, text, flag_values=values)
    flags.DEFINE_bool("overwrite", False, "Replace what an earlier run left in --out.", flag_values=values)


def define_channel(values: FlagValues) -> None:
    text = "The one channel of each file to hear, counted from 1. Default: all of them, mixed."
    flags.DEFINE_integer("channel", None, text, lower_bound=1, flag_values=values)


def define_label_column(values: FlagValues) -> None:
    text = "The column of a table that holds the labels. Empty makes all events one class. Default: found by its name."
    flags.DEFINE_string("label_column", None, text, flag_values=values)


def define_labels(values: FlagValues) -> None:
    define_label_column(values)
    text = "Take each file as one clip, and ignore the times in a manifest and any label files."
    flags.DEFINE_bool("whole_clips", False, text, flag_values=values)


def read_data(values: FlagValues, source: str | None, *more: str) -> Corpus:
    """The corpus as the flags of `define_labels` describe it, and --channel where the program has it."""
    channel = values.channel if "channel" in values else None
    return read_corpus(source, *more, channel=channel, label_column=values.label_column, whole_clips=values.whole_clips)


def define_noise(values: FlagValues) -> None:
    text = "A folder of noise recordings to test with. Default: built-in synthetic noises."
    flags.DEFINE_string("noise", None, text, flag_values=values)


def define_test_noise(values: FlagValues) -> None:
    define_noise(values)
    text = "Test every clip under every noise, instead of giving each noise an equal share of the clips."
    flags.DEFINE_bool("every_noise", False, text, flag_values=values)


def define_images(values: FlagValues) -> None:
    flags.DEFINE_list("features", list(FEATURES), "Any of sif, cif and cqt.", flag_values=values)
    text = "The rate to resample to."
    flags.DEFINE_integer("sample_rate", SAMPLE_RATE, text, MIN_SAMPLE_RATE, MAX_SAMPLE_RATE, flag_values=values)


def define_devices(values: FlagValues) -> None:
    text = "How many devices to use on each host. Default: every accelerator, or one CPU device."
    flags.DEFINE_integer("devices", None, text, lower_bound=1, upper_bound=256, flag_values=values)


def define_checkpoints(values: FlagValues) -> None:
    text = "Go on with the run in --out from its newest checkpoint, or start it if there is none."
    flags.DEFINE_bool("resume", False, text, flag_values=values)
    text = "Seconds between checkpoints."
    flags.DEFINE_float("checkpoint_seconds", Run.checkpoint_seconds, text, lower_bound=0, flag_values=values)


def define_hosts(values: FlagValues) -> None:
    text = "Join other hosts with jax.distributed, which finds them by itself under Slurm and on Cloud TPU."
    flags.DEFINE_bool("multihost", False, text, flag_values=values)
    flags.DEFINE_string("coordinator", None, "With --multihost: HOST:PORT of process 0.", flag_values=values)
    flags.DEFINE_integer("processes", None, "With --multihost: how many there are.", 1, flag_values=values)
    flags.DEFINE_integer("process_id", None, "With --multihost: this one's rank.", 0, flag_values=values)


def start_devices(values: FlagValues) -> Devices:
    """Applies the device and host flags. It must come before anything else that starts JAX."""
    forced = re.search(r"device_count=(\d+)", os.environ.get("XLA_FLAGS", ""))
    chosen = max(jax.config.values["jax_num_cpu_devices"], int(forced[1]) if forced else 0)
    if values.devices and not chosen:
        with contextlib.suppress(RuntimeError):  # JAX is running already; Devices checks the count.
            jax.config.update("jax_num_cpu_devices", values.devices)
    make_room(chosen or values.devices or 1)
    if "multihost" in values:
        _join_hosts(values)
    if not is_first_process():
        log.setLevel(logging.ERROR)
    return Devices(values.devices)


def _join_hosts(values: FlagValues) -> None:
    ranks = (values.coordinator, values.processes, values.process_id)
    if not values.multihost:
        if any(value is not None for value in ranks):
            raise InputError("--coordinator, --processes and --process_id need --multihost")
        return
    explicit = None not in ranks
    if not explicit and any(value is not None for value in ranks):
        raise InputError("give all of --coordinator, --processes and --process_id, or none")
    # This service takes SIGTERM over, for programs that ask it when to stop. Others would run on as if none had come.
    jax.config.update("jax_enable_preemption_service", False)
    try:
        jax.distributed.initialize(
            *ranks,
            cluster_detection_method="deactivate" if explicit else None,
            heartbeat_timeout_seconds=HEARTBEAT_SECONDS,
        )
    except ValueError as error:
        raise InputError(f"--multihost: {error} See --coordinator, --processes and --process_id.") from None


def new_folder(name: str) -> Path:
    return Path("runs", f"{name}-{datetime.datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}")


def start_run(values: FlagValues, name: str) -> Run:
    """The run that the flags describe, with its folder claimed until the program ends."""
    if values.resume and not values.out:
        raise InputError("--resume needs the run's folder as --out")
    folder = Path(values.out) if values.out else new_folder(name)
    run = Run(folder, start_devices(values), values.checkpoint_seconds, values.resume, values.overwrite)
    on_first_process(lambda: protect([folder], []))
    until_exit(run.claim())
    if jax.process_count() > 1:
        log.info("Process 0 of %d writes to %s", jax.process_count(), located(folder))
    return run


def located(folder: Path) -> str:
    """A folder for a message, with its host where there are several. Process 0 need not be on the first of them."""
    return f"{folder.absolute()} on the host {socket.gethostname()}" if jax.process_count() > 1 else str(folder)
