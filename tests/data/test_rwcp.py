"""The download, against a small archive of the official layout on loopback."""

import http.server
import io
import tarfile
import threading

import numpy as np
import pytest

from tfjax import InputError
from tfjax.audio.reading import read_audio
from tfjax.data import rwcp
from tfjax.data.sources import read_corpus

SAMPLES = np.arange(-300, 300, 7, dtype="<i2")


def archive(rate="48khz"):
    names = [f"RWCP/nospeech/drysrc/a1/{label}/{rate}/{n:03}.raw" for label in rwcp.CLASSES for n in range(8)]
    names += [f"RWCP/nospeech/drysrc/a1/bank/{rate}/{n:03}.raw" for n in range(8, 100)]
    names += [
        f"RWCP/nospeech/drysrc/{end}"
        for end in ("scripts/aircap/48khz/900.raw", "a1/wood1/48khz/000.raw", "a1/aircap/16khz/901.raw")
    ]
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name in [*names, "../escape.raw"]:
            member = tarfile.TarInfo(name)
            member.size = SAMPLES.nbytes
            tar.addfile(member, io.BytesIO(SAMPLES.tobytes()))
    return buffer.getvalue()


@pytest.fixture
def server(tmp_path, monkeypatch):
    class Handler(http.server.BaseHTTPRequestHandler):
        body, missing, status, requests = archive(), 0, 200, 0
        first_faults = ()  # The status and the missing bytes of the first answers.

        def do_GET(self):
            status, missing = (*self.first_faults[self.requests :], (self.status, self.missing))[0]
            Handler.requests += 1
            self.send_response(status)
            self.send_header("Content-Length", str(len(self.body) + missing))
            self.end_headers()
            self.wfile.write(self.body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(rwcp, "URL", f"http://127.0.0.1:{running.server_port}/RWCP.tar.gz")
        monkeypatch.setattr(rwcp.platformdirs, "user_cache_path", lambda _: tmp_path)
        monkeypatch.setattr("pooch.core.time.sleep", lambda _: None)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield Handler
        running.shutdown()


def test_it_downloads_once_and_takes_the_benchmark(server, caplog):
    with caplog.at_level("INFO", "tfjax"):
        corpus = read_corpus("rwcp")
    assert "research and development use only" in caplog.text
    assert len(corpus.labels) == 50 and len(corpus) == 49 * 8 + 80
    assert sum(clip.label == "bank" for clip in corpus.with_split(0).part("train").clips) == 50
    samples, rate = read_audio(corpus.clips[0].name)
    assert rate == 48000 and np.array_equal(samples * 32768, SAMPLES)
    assert [clip.name for clip in read_corpus("rwcp").clips] == [clip.name for clip in corpus.clips]
    assert server.requests == 1


def test_a_download_that_fails_or_breaks_off_is_tried_again(server):
    server.first_faults = (503, 0), (200, 999)
    assert len(read_corpus("rwcp").labels) == 50 and server.requests == 3


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (dict(status=404), "could not download"),
        (dict(missing=999), "could not download"),
        (dict(body=archive()[:-4]), "broken"),
        (dict(body=b"<html>moved</html>"), "no archive"),
        (dict(body=archive("44khz")), "another layout"),
    ],
)
def test_a_broken_download_leaves_nothing(server, tmp_path, fault, message):
    for name, value in fault.items():
        setattr(server, name, value)
    with pytest.raises(InputError, match=message):
        read_corpus("rwcp")
    assert not list(tmp_path.iterdir())
