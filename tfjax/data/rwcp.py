"""Downloads the RWCP Sound Scene Database, and takes the papers' 50-class benchmark from it."""

import collections
import gzip
import re
import tarfile
import tempfile
import zlib
from pathlib import Path

import numpy as np
import platformdirs
import soundfile

from tfjax.audio.finding import find_audio
from tfjax.data.corpus import Corpus
from tfjax.data.recording import Recording
from tfjax.errors import InputError
from tfjax.files import atomically
from tfjax.progress import log
from tfjax.text import printable, some_of

URL = "https://www.openslr.org/resources/13/RWCP.tar.gz"
TERMS = "The RWCP Sound Scene Database (Real World Computing Partnership) is for research and development use only."
LAYOUT = "RWCP/nospeech/drysrc/<group>/<class>/48khz/NNN.raw"
MEMBER = re.compile(r"(?:\./)?RWCP/nospeech/drysrc/(?!scripts/)[^/]+/([^/]+)/48khz/(\d+)\.raw")
SAMPLE_RATE = 48_000
CLIPS_PER_CLASS = 80
RETRIES = 3

# Neither paper lists its classes. These are the ones that Phan et al. (2016) give for the same protocol.
CLASSES = (
    "aircap", "bank", "bells5", "bottle1", "bottle2", "bowl", "buzzer", "candybwl", "cap1", "case1", "case3",
    "castanet", "clock2", "coffcan", "coin1", "coins1", "colacan", "dice1", "doorlock", "dryer", "file", "horn",
    "kara", "maracas", "mechbell", "metal10", "metal15", "padlock", "pan", "particl1", "particl2", "phone4",
    "pipong", "pump", "punch", "ring", "sandpp1", "sandpp2", "shaver", "snap", "spray", "stapler", "sticks",
    "string", "tear", "toy", "trashbox", "whistle1", "whistle2", "whistle3",
)  # fmt: skip


def rwcp_corpus() -> Corpus:
    """The same 80 clips of each class on every call. The first call downloads them into the user's cache."""
    folder = platformdirs.user_cache_path("tfjax") / "rwcp50"
    log.info(TERMS)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".download-") as scratch:
            archive = _download(Path(scratch))
            with atomically(folder) as partial:
                _unpack(archive, partial)
    clips = []
    for label in CLASSES:
        if not (files := find_audio(folder / label)):
            raise InputError(f"{printable(folder)} has no clips of {label}; remove it to download the corpus again")
        chosen = np.sort(np.random.default_rng(0).permutation(len(files))[:CLIPS_PER_CLASS])
        clips += [Recording.clip(str(files[index]), label) for index in chosen]
    return Corpus(tuple(clips))


def _download(folder: Path) -> Path:
    import pooch

    log.info("Downloading %s", URL)
    pooch.get_logger().setLevel("WARNING")
    source = pooch.create(folder, "", registry={"archive": None}, urls={"archive": URL}, retry_if_failed=RETRIES)
    try:
        return Path(source.fetch("archive", progressbar=True))
    except OSError as error:  # The errors of `requests` are among these.
        raise InputError(f"could not download {URL}: {printable(error)}") from None


def _unpack(archive: Path, folder: Path) -> None:
    """Writes the classes' clips as WAV files. No name from the archive reaches the disk unless it is a class's."""
    found: collections.Counter[str] = collections.Counter()
    try:
        # No checksum is published, so the stream is read to its end, where gzip checks its own.
        with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as members:
            for member in members:
                match = MEMBER.fullmatch(member.name)
                if match and match[1] in CLASSES and member.isfile() and (file := members.extractfile(member)):
                    (folder / match[1]).mkdir(parents=True, exist_ok=True)
                    samples = np.frombuffer(file.read(), "<i2", member.size // 2).astype(np.int16)
                    soundfile.write(folder / match[1] / f"{match[2]}.wav", samples, SAMPLE_RATE)
                    found[match[1]] += 1
            while stream.read(2**20):
                pass
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the download from {URL} is broken or is no archive: {printable(error)}") from None
    if missing := [label for label in CLASSES if not found[label]]:
        raise InputError(f"the archive at {URL} has another layout: no {LAYOUT} for {some_of(missing)}")
