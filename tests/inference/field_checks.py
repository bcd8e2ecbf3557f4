"""Too slow for the suite: measures live input and archives, with real processes.

launch/local.sh python -m tests.inference.field_checks pace MODEL RECORDING [SECONDS]
launch/local.sh python -m tests.inference.field_checks memory MODEL RECORDING [HOURS]
launch/local.sh python -m tests.inference.field_checks archive MODEL RECORDING [FILES]
"""

import random
import resource
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import soundfile
import soxr

from tests.helpers import start_python
from tests.training.processes import finish, on_loopback, wait_for
from tfjax import read_audio

RATE, KILLS = 44100, 5
RAW = f"--raw_rate={RATE}", "--raw_channels=2"


def detect(*arguments, **options):
    return start_python("-m", "tfjax", "detect", *arguments, env={"no_proxy": "127.0.0.1"}, **options)


def stereo(recording):
    audio = soxr.resample(*read_audio(recording, 3600), RATE)
    return np.int16(audio[:, None] / abs(audio).max() * [30000, 20000])


def pace(scratch, model, recording, seconds=60):
    """Pipes a recording at its own pace, and compares the rows with its file's."""
    audio, block = stereo(recording)[: round(seconds * RATE)], RATE // 20
    soundfile.write(file := scratch / "a.wav", audio, RATE)
    expected = detect(model, file).communicate()[0].replace(str(file), "stdin").splitlines(keepends=True)[1:]
    content, process = file.read_bytes(), detect(model, "-", stdin=subprocess.PIPE)
    time.sleep(15)  # Start-up is not what is measured.
    began = time.monotonic()

    def play():
        with process.stdin.buffer as pipe:
            pipe.write(content[:40] + bytes(4))
            for start in range(0, len(audio), block):
                time.sleep(max(began + (start + block) / RATE - time.monotonic(), 0))
                pipe.write(audio[start : start + block].tobytes())
                pipe.flush()

    threading.Thread(target=play).start()
    rows, arrivals = zip(*[(row, time.monotonic() - began) for row in process.stdout][1:], strict=True)
    delays = [arrival - float(row.split(",")[2]) for row, arrival in zip(rows, arrivals, strict=True)]
    compare(rows, expected, "The pipe")
    print(f"A row came {np.median(delays):.2f} s after its event's end, and {max(delays):.2f} s at the most")


def memory(_scratch, model, recording, hours=3):
    """Pipes hours of audio as fast as it is taken. It reads the memory from /proc."""
    content, process = stereo(recording).tobytes(), detect(model, "-", *RAW, stdin=subprocess.PIPE)
    threading.Thread(target=process.stdout.read).start()
    with process.stdin.buffer as pipe:
        for part in range(1, 7):
            for _ in range(round(hours * 600 * 4 * RATE / len(content))):
                pipe.write(content)
            status = dict(line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
            print(f"{part * hours / 6:.1f} h: {int(status['VmRSS'].split()[0]) // 1024} MiB", flush=True)
    assert process.wait() == 0


def archive(scratch, model, recording, files=2000):
    """Cuts files of 1 to 10 s from a recording. Killed runs, two hosts and two devices must give the same table."""
    audio, rng, total = stereo(recording)[:, 0], random.Random(0), 0
    (folder := scratch / "archive").mkdir()
    for number in range(int(files)):
        length = rng.randrange(RATE, 10 * RATE)
        soundfile.write(folder / f"{number:05}.wav", audio[rng.randrange(len(audio) - length) :][:length], RATE)
        total += length / RATE / 3600
    (folder / "00007.wav").write_text("no audio")

    def search(name, *flags):
        return detect(model, folder, f"--out={scratch / name}", "--resume", *flags)

    journal = scratch / ".killed.journal"
    for lines in sorted(rng.sample(range(2, int(0.9 * files)), KILLS)):
        process = search("killed")
        wait_for(
            lambda n=lines: time.sleep(0.05) or (journal.exists() and journal.read_text().count("\n") > n), process
        )
        process.kill()
        finish(process, status=-9)
    finish(search("killed"), status=1)
    began, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    finish(search("unbroken"), status=1)
    wall, cpu = time.monotonic() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
    print(f"{total:.2f} h in {wall:.1f} s and {cpu:.1f} CPU seconds: {60 * total / wall:.1f} h a minute", flush=True)
    for process, status in zip([search("hosts", *flags) for flags in on_loopback()], (1, 0), strict=True):
        finish(process, status=status)
    table = (scratch / "unbroken").read_text()
    for name in ("killed", "hosts"):
        assert (scratch / name).read_text() == table, name
    print(f"{KILLS} kills, and two hosts, each gave the unbroken run's {len(table.splitlines()) - 1} rows", flush=True)
    some = sorted(folder.iterdir())[10:110]
    compare(*(detect(model, *some, f"--devices={n}").communicate()[0].splitlines()[1:] for n in (2, 1)), "Two devices")


def compare(rows, expected, name):
    assert rows and [row.rpartition(",")[0] for row in rows] == [row.rpartition(",")[0] for row in expected]
    print(f"{name} gave the same {len(rows)} events, {len(set(rows) - set(expected))} with another probability")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        check = {"pace": pace, "memory": memory, "archive": archive}[sys.argv[1]]
        check(Path(name), *sys.argv[2:4], *map(float, sys.argv[4:]))
