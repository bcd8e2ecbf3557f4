import csv
import dataclasses
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import soxr

import tfjax as library
from tests.cli.test_live import MODEL, model, recording
from tests.helpers import contents, write_audio
from tfjax.cli.commands import detect
from tfjax.inference import searching
from tfjax.inference.searching import Search
from tfjax.reports.summary import Summary

RESUME = ("detect", MODEL, "in", "--out=events.csv", "--resume")
TABLE, JOURNAL = Path("events.csv"), Path(".events.csv.journal")
NAMES = ["20260412_235958.wav", "b, =1\n2.wav", "c.wav", "quiet.wav"]


@pytest.fixture(autouse=True)
def archive(tfjax, monkeypatch):  # noqa: ARG001 (that fixture enters the empty folder)
    """Files with 2, 1, 4 and no events. The second is at 8 kHz."""
    monkeypatch.setattr(detect, "load", lambda *_: model())
    audio = recording()
    for name, samples in zip(NAMES, (audio[:70_000], audio[6000:48_000], audio, np.zeros(40_000)), strict=True):
        rate = 8000 if name == NAMES[1] else 16000
        write_audio(Path("in", name), soxr.resample(samples, 16000, rate), rate)


@pytest.fixture
def opened(monkeypatch):
    names, open_audio = [], searching.open_audio
    monkeypatch.setattr(searching, "open_audio", lambda path, **o: names.append(path.name) or open_audio(path, **o))
    return names


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_files_share_batches_and_each_gives_what_it_gives_alone(tfjax, monkeypatch):
    alone = [row for name in NAMES for row in tfjax("detect", MODEL, Path("in", name)).rows]
    Path("in/bad.wav").write_text("text")
    calls, map_rows = [], library.Devices.map_rows
    monkeypatch.setattr(library.Devices, "map_rows", lambda *a, **o: calls.append(a[4]) or map_rows(*a, **o))
    outcome = tfjax("detect", MODEL, "in", status=1)
    assert outcome.rows == alone and len(alone) == 7 and "bad.wav" in outcome.err
    assert max(np.count_nonzero(lengths) for lengths in calls) > 1


@pytest.mark.parametrize("form", ["csv", "raven"])
def test_a_table_and_its_journal_may_be_cut_anywhere(tfjax, opened, form):
    tfjax(*RESUME, f"--format={form}")
    table, journal = TABLE.read_bytes(), JOURNAL.read_bytes()
    ends = [index + 1 for index, byte in enumerate(journal) if byte == 10]
    for files_done, cut, table_cut in ((0, 9, len(table) - 9), (1, 0, 0), (2, 30, len(table)), (4, 3, len(table) // 2)):
        TABLE.write_bytes(table[:table_cut])
        JOURNAL.write_bytes(journal[: ends[files_done] + cut])
        opened.clear()
        tfjax(*RESUME, f"--format={form}")
        assert (TABLE.read_bytes(), JOURNAL.read_bytes(), opened) == (table, journal, NAMES[files_done:])


def test_new_changed_and_failed_files_are_searched_and_no_others(tfjax, opened):
    Path("in/bad.wav").write_text("text")
    tfjax(*RESUME[:-1], status=1)
    assert "--resume goes on" in tfjax(*RESUME[:-1], status=1).err
    shutil.copy("in/c.wav", "in/0.wav")
    shutil.copy("in/quiet.wav", "in/c.wav")
    opened.clear()
    assert "searched again: in/c.wav" in tfjax(*RESUME, status=1).err and opened == ["0.wav", "bad.wav", "c.wav"]
    assert TABLE.read_bytes().decode() == tfjax("detect", MODEL, "in", status=1).out


def test_a_file_that_is_gone_moved_or_named_otherwise_keeps_its_rows_once(tfjax, opened):
    os.mkdir("here")
    os.rename("in", "here/in")
    os.chdir("here")
    tfjax(*RESUME)
    before = TABLE.read_bytes()
    os.rename("../here", "../there")
    os.rename(Path("in", NAMES[0]), "gone.wav")
    assert "keep their rows" in tfjax(*RESUME).err and TABLE.read_bytes() == before
    os.symlink("in", "link")
    tfjax("detect", MODEL, Path("link").absolute(), *RESUME[3:])
    assert len(rows(TABLE)) == 7 and opened == NAMES


def test_what_cannot_be_resumed_is_refused_and_left_as_it_is(tfjax, monkeypatch):
    def refusal(*flags):
        before = contents(Path())
        message = tfjax(*RESUME, *flags, status=1).err
        assert contents(Path()) == before
        return message

    tfjax(*RESUME)
    table = TABLE.read_bytes()
    assert "--threshold was None and is now 0.3" in refusal("--threshold=0.3") and "--clock" in refusal("--clock")
    with monkeypatch.context() as patch:
        patch.setattr(detect, "load", lambda *_: dataclasses.replace(model(), labels=model().labels[::-1]))
        assert "the model was" in refusal()
    for edited in (table.replace(b"buzz", b"bee"), table + b"in/c.wav,1,2,bee,1\n"):
        TABLE.write_bytes(edited)
        assert "has been edited" in refusal()
    TABLE.unlink()
    tfjax(*RESUME)
    assert TABLE.read_bytes() == table
    JOURNAL.unlink()
    assert "without its journal" in refusal()


def test_one_raven_table_spans_the_files_and_reads_back(tfjax):
    os.rename(Path("in", NAMES[1]), "in/b.wav")
    tfjax("detect", MODEL, "in", "--format=raven", "--out=all.txt")
    table = list(csv.DictReader(Path("all.txt").read_text().splitlines(), delimiter="\t"))
    assert [(row["Selection"], row["High Freq (Hz)"]) for row in table] == [
        (str(number), "4000" if number == 3 else "8000") for number in range(1, 8)
    ]
    before = [float(row["Begin Time (s)"]) - float(row["File Offset (s)"]) for row in table]
    assert before == pytest.approx([0, 0, 4.375, 7, 7, 7, 7])
    read = [event[:3] for one in library.read_corpus("all.txt").recordings for event in one.events]
    assert read == [(float(r["start"]), float(r["end"]), r["label"]) for r in tfjax("detect", MODEL, "in").rows]


def test_the_clock_and_the_summary_cover_earlier_runs_too(tfjax):
    tfjax("detect", MODEL, Path("in", NAMES[0]), *RESUME[3:], "--clock")
    message = tfjax(*RESUME, "--clock", "--summary=counts").err
    assert message.count("no start time") == 3 and "in/c.wav: no start time" in message
    assert [row["clock"][:19] for row in rows(TABLE)] == ["2026-04-12T23:59:59", "2026-04-13T00:00:01", *[""] * 5]
    assert [(r["label"], r["events"], r["files"]) for r in rows("counts/by-class.csv")[:2]] == [
        ("buzz", "4", "3"),
        ("shaker", "3", "2"),
    ]
    assert [row["events"] for row in rows("counts/by-file.csv")] == ["2", "1", "4", "0"]
    assert [list(row.values())[:4] for row in rows("counts/by-hour.csv")] == [
        ["2026-04-12", "23", "2.0", "1"],
        ["2026-04-13", "0", "2.375", "1"],
        ["", "", "16.125", "5"],
    ]
    assert Path("counts/summary.png").read_bytes().startswith(b"\x89PNG")
    assert "choose another --summary" in tfjax("detect", MODEL, "in", "--summary=counts", status=1).err


def test_with_no_start_times_hours_count_from_each_start():
    search = Search("a", "a", seconds=4000, events=[library.Event(3700, 3701, "=x")])
    assert Summary.of([search, search], ["=x"]).by_hour()[1:] == [("", 0, 7200, 0, 0), ("", 1, 800, 2, 2)]
