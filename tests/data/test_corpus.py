import collections

import numpy as np
import pytest

from tests.helpers import noise, write_audio
from tfjax import InputError
from tfjax.data.corpus import Corpus
from tfjax.data.recording import Recording
from tfjax.data.sources import read_corpus

CLEAN = "path,label,split\na/1.wav,01,train\na/2 é.wav,NA,test\n"


def listing(tmp_path, text):
    for name in ("1.wav", "2 é.wav"):
        write_audio(tmp_path / "a" / name, 0.1 * noise(99))
    (tmp_path / "clips.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return [(clip.name, clip.label, clip.split) for clip in read_corpus(tmp_path / "clips.csv").clips]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("path", "Path").replace("train", "Train"),
        "My sounds,,\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN + CLEAN,
        'notes,split,label,path,fold\n"x, y",train,"01",a/1.wav,\n,test,NA,a/2 é.wav,',
    ],
)
def test_a_manifest_as_spreadsheets_save_it(tmp_path, text):
    assert listing(tmp_path, text) == [
        (f"{tmp_path}/a/1.wav", "01", "train"),
        (f"{tmp_path}/a/2 é.wav", "NA", "test"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "a/../a/1.wav,01,test\n", "rows 2 and 4 .* the score would be false"),
        (CLEAN + "a/1.wav,1,train\n", "rows 2 and 4 .* label '01' and '1'"),
        (CLEAN.replace("test", "val"), "row 3 has the split 'val'"),
        (CLEAN.replace(",test", ""), "row 3 has no split"),
        (CLEAN.replace("NA", ""), "row 3 has no label"),
        (CLEAN.replace("NA", "dog, big"), "row 3 has more cells"),
        (CLEAN.replace("01", '"01'), "row 2 .* closing quote"),
        (CLEAN.replace("path", "file"), "no header row with the columns path and label"),
        (CLEAN.replace("split", "label"), "two label columns"),
        ("path,label\n", "lists no clips"),
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_an_ambiguous_manifest_names_the_row_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"clips\.csv: .*{message}"):
        listing(tmp_path, text)


def test_loading_names_every_bad_file(tmp_path):
    write_audio(tmp_path / "a/good.wav", np.zeros(9))
    for name in ("one.wav", "two.m4a"):
        (tmp_path / "a" / name).write_text("not audio")
    with pytest.raises(InputError, match=r"2 files cannot be used:\n.*one\.wav.*\n.*two\.m4a"):
        read_corpus(tmp_path).load(16000)


def test_the_split_is_five_to_three_in_each_class_and_follows_the_seed():
    corpus = Corpus(tuple(Recording.clip(str(i), label) for i, label in enumerate("a" * 80 + "b" * 2 + "c")))
    counts = collections.Counter((clip.label, clip.split) for clip in corpus.with_split(0).clips)
    assert counts == {
        ("a", "train"): 50,
        ("a", "test"): 30,
        ("b", "train"): 1,
        ("b", "test"): 1,
        ("c", "train"): 1,
    }
    first, again, other = ([clip.split for clip in corpus.with_split(seed).clips] for seed in (0, 0, 1))
    assert first == again != other


def test_the_split_keeps_a_fold_together():
    corpus = Corpus(tuple(Recording.clip(str(i), "a", fold=str(i % 5)) for i in range(50))).with_split(0)
    assert sorted(split for _, split in {(c.fold, c.split) for c in corpus.clips}) == ["test"] * 2 + ["train"] * 3
