"""Reads thousands of cut and mutated files, under caps on memory and time. It is not part of the test suite.

    python -m tests.audio.fuzz [COUNT [SEED]]

Each file must give finite samples or an `InputError`, and print nothing. Those that do not are kept, and named.
"""

import collections
import logging
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import numpy as np

from tests.audio.encoding import ID3V1, KINDS, ape_tag, encode, id3v2, marked
from tfjax.audio.reading import read_audio
from tfjax.errors import InputError

MEMORY = 2 * 2**30  # Of address space.
SECONDS = 10  # For one file.
SAMPLES, DAMAGED, REFUSED, FAULT = range(4)


def mutated(content, originals, random):
    """One to three changes, half of them near an end, where the headers are."""
    content = bytearray(content)
    for _ in range(random.integers(1, 4)):
        near = int(random.integers(2 ** random.integers(4, 11)))
        at = random.choice([near, max(len(content) - near, 0), *random.integers(len(content) + 1, size=2)])
        size, other = int(2 ** random.uniform(0, 12)), originals[random.integers(len(originals))]
        match random.integers(8):
            case 0:
                del content[at:]
            case 1:
                del content[at : at + size]
            case 2:
                content[at:at] = random.bytes(size)
            case 3:
                content[at : at + size] = bytes([255 * random.integers(2)]) * size
            case 4:
                content[at : at + 4] = [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff"][random.integers(3)]
            case 5:
                content[at:at] = [other, other[:size], ID3V1, ape_tag(), id3v2(other[:size])][random.integers(5)]
            case _:
                content[at : at + 1 + size % 3] = random.bytes(1 + size % 3)
    return content


def read_capped(path, printed):
    """Runs in a process of its own, whose status is the outcome."""
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    signal.alarm(SECONDS)
    for descriptor in (1, 2):
        os.dup2(printed.fileno(), descriptor)
    warnings.simplefilter("error")
    logging.disable()
    damage = []
    try:
        samples, _ = read_audio(path, on_damage=damage.append)
        assert len(samples) and np.isfinite(samples).all()
    except InputError:
        os._exit(REFUSED)
    except BaseException:
        os.write(2, traceback.format_exc().encode())
        os._exit(FAULT)
    os._exit(DAMAGED if damage else SAMPLES)


def main(count=4000, seed=0):
    forms = [(kind, kind.rates[0], channels) for kind in KINDS for channels in kind.channels[:2]]
    originals = [encode(kind, marked(2.5, [1], rate), rate, channels) for kind, rate, channels in forms]
    folder, outcomes = Path(tempfile.mkdtemp(prefix="fuzz-")), collections.Counter()
    for index in range(count):
        kind, path = forms[index % len(forms)][0], folder / str(index)
        path.write_bytes(mutated(originals[index % len(forms)], originals, np.random.default_rng([seed, index])))
        with tempfile.TemporaryFile("w+", errors="replace") as printed:
            process = multiprocessing.get_context("fork").Process(target=read_capped, args=(path, printed))
            process.start()
            process.join()
            printed.seek(0)
            text = printed.read()
        outcome = {SAMPLES: "read", DAMAGED: "read with damage", REFUSED: "refused"}.get(process.exitcode)
        if outcome and not text:
            path.unlink()
        else:
            outcome = "failed"
            print(f"{path} ({kind}): status {process.exitcode}\n{text[-600:]}", flush=True)
        outcomes[outcome] += 1
    print(dict(outcomes))
    return int(outcomes["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
