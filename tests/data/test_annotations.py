import math
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import noise, write_audio
from tfjax import Event, InputError, read_corpus
from tfjax.reports.events import FORMATS, write_events

EVENTS = (Event(1.5, 2.25, "owl"), Event(2.0, 2.0, "big frog"), Event(62.5, 63.0, "owl"))
WHOLE = ((0, math.inf),)
TRACK = "1.5\t2.25\towl\n2.0\t2.0\tbig frog\n62.5\t63.0\towl\n"
DCASE = "".join(f"a.wav\t{line}\n" for line in TRACK.splitlines())
MANIFEST = "path,start,end,label\n" + DCASE.replace("\t", ",")
RAVEN_HEADER = "Selection\tView\tBegin Time (s)\tEnd Time (s)\tSpecies\n"
RAVEN = RAVEN_HEADER + "".join(
    f"{number}\t{view} 1\t{line}\n"
    for number, line in enumerate(TRACK.splitlines(), 1)
    for view in ("Waveform", "Spectrogram")
)
MANY = "Begin Time (s)\tEnd Time (s)\tBegin Path\tFile Offset (s)\tTags\n"
TABLES = {"a.txt": TRACK, "list.tsv": DCASE, "events.csv": MANIFEST, "a.Table.1.selections.txt": RAVEN}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "top/data").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "top/data")


def lay_out(files):
    """Each number is a recording of so many seconds."""
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, int | float):
            write_audio(Path(name), np.zeros(round(content * 8000), np.int16), 8000)
        else:
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def events(source=".", **options):
    return {Path(r.name).as_posix(): r.events for r in read_corpus(source, **options).recordings}


def each_line(text, change):
    return "".join(change(line, "\t" if "\t" in text else ",") + "\n" for line in text.splitlines())


SAVED = {
    "as it is": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "title": lambda text: "Owls of May 2024\n\n" + text,
    "blank rows": lambda text: each_line(text, lambda line, d: f"{line}{d}\n{d}{d}"),
    "quoted": lambda text: each_line(text, lambda line, d: d.join(f'"{cell}"' for cell in line.split(d))),
    "commas": lambda text: text.replace("\t", ","),
    "german": lambda text: text.replace(",", ";").replace("\t", ";").replace(".", ",").replace(",wav", ".wav"),
    "clock": lambda text: text.replace("62.5", "1:02.5").replace("63.0", "0:01:03.000"),
    "capitals": lambda text: text.replace("Species", "SPECIES").replace("path,start", "Path,START"),
    "dcase names": lambda text: text.replace("path,start,end,label", "filename,onset,offset,event_label"),
    "no-break space": lambda text: text.replace("big frog", "big\xa0frog"),
    "repeated": lambda text: text + text,
}


@pytest.mark.parametrize("saved", SAVED)
def test_every_form_gives_the_same_events_as_spreadsheets_save_it(saved):
    lay_out({"a.wav": 70} | {name: SAVED[saved](text) for name, text in TABLES.items()})
    for name in TABLES:
        assert events(name) == {"a.wav": EVENTS}, name


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("table", ["@/a.txt", "out/events.txt"])
def test_what_detect_writes_reads_back(form, table):
    written = (Event(0.5, 1, "=1+1", 0.7), Event(1, 2, '"big" dog, 2', 0.9), Event(2, 3, "'tis", 0.8))
    lay_out({"@/a.wav": 3, table: ""})
    with open(table, "w", encoding="utf-8") as file:
        write_events(file, [(Path("@/a.wav"), event) for event in written], form, 4000)
    if form == "audacity" and table.startswith("out"):
        with pytest.raises(InputError, match="no audio file of its name"):
            read_corpus(table)
        return
    for source in (table, "@")[: 2 if table.startswith("@") else 1]:
        [recording] = read_corpus(source).recordings
        assert Path(recording.name).samefile("@/a.wav") and [e[:3] for e in recording.events] == [
            e[:3] for e in written
        ]


def test_a_folder_with_splits_empty_files_and_unmarked_recordings(caplog):
    lay_out({f"{name}.wav": 70 for name in ("train/site/a", "train/b", "train/b.2", "train/c", "test/d", "test/e")})
    lay_out({"train/site/a.txt": TRACK.replace("owl\n", "owl\n\\\t100.0\t900.0\n"), "train/b.2.txt": ""})
    lay_out({"train/c.notes.txt": "", "test/d.Table.1.selections.txt": RAVEN_HEADER, "test/e.wav.txt": TRACK})
    assert [(r.name, r.split, r.events, r.annotated) for r in read_corpus(".").recordings] == [
        ("test/d.wav", "test", (), WHOLE),
        ("test/e.wav", "test", EVENTS, WHOLE),
        ("train/b.2.wav", "train", (), WHOLE),
        ("train/site/a.wav", "train", EVENTS, WHOLE),
    ]
    assert "Left out 2 of the 6 recordings" in caplog.text


@pytest.mark.parametrize("text", ["path,start,end,label\nb.wav\na.wav,1,9,x", "b.wav\na.wav\t1\t9\tx"])
def test_a_bare_path_has_no_events_and_a_late_end_is_cut(text):
    lay_out({"a.wav": 3, "b.wav": 3, "list.txt": text})
    assert events("list.txt") == {"b.wav": (), "a.wav": (Event(1, 3, "x"),)}


def test_a_length_that_the_header_understates_is_counted():
    write_audio(Path("a.wav"), 0.1 * noise(16000))
    lay_out({"a.wav": 2 * Path("a.wav").read_bytes(), "a.txt": "1.5\t9\tx"})
    assert events() == {"a.wav": (Event(1.5, 2, "x"),)}


@pytest.mark.parametrize("table", ["all.txt", "a.Table.1.selections.txt", "../tables/all.txt"])
def test_a_raven_table_of_many_files_from_another_computer(table):
    rows = "1.2\t1.5\tC:\\may\\a.wav\t1.2\tfrog\n62.5\t63\t/Users/b/may/b.wav\t2.5\towl\n"
    lay_out({"a.wav": 60, "b.wav": 60, table: MANY + rows})
    for source in (table, ".."):
        found = {Path(name).name: marked for name, marked in events(source).items()}
        assert found == {"a.wav": (Event(1.2, 1.5, "frog"),), "b.wav": (Event(2.5, 3, "owl"),)}


def test_a_table_beside_a_copied_or_renamed_recording_describes_that_one():
    lay_out({"../old/a.wav": 3, "a.wav": 3, "a.txt": MANY + f"1\t2\t{Path('../old/a.wav').resolve()}\t1\tx"})
    lay_out({"b.wav": 3, "b.txt": MANY + "1\t2\tD:\\0001.WAV\t1\ty"})
    assert events() == {"a.wav": (Event(1, 2, "x"),), "b.wav": (Event(1, 2, "y"),)}


def test_the_label_column_can_be_picked():
    lay_out({"a.wav": 3, "a.txt": "Begin Time (s)\tEnd Time (s)\tClass\tSpecies\tCall\n1\t2\tbird\towl\thoot\n"})
    with pytest.raises(InputError, match=r"a\.txt: several .* Class, Species, Call; .*--label_column"):
        read_corpus(".")
    assert [read_corpus(".", label_column=name).labels for name in ("CALL", "")] == [("hoot",), ("event",)]
    with pytest.raises(InputError, match="no kind column"):
        read_corpus(".", label_column="kind")


def test_no_labels_make_one_class_and_case_makes_two(caplog):
    lay_out({"a.wav": 3, "a.txt": "1\t2\t\n1.5\t2.5\n0\t3\t(annotated)", "times.csv": "path,start,end\na.wav,1,2"})
    assert read_corpus("a.txt").labels == read_corpus("times.csv").labels == ("event",)
    lay_out({"a.txt": "1\t2\tChew\n1\t2\tchew\n1.5\t2\tchew"})
    assert len(events("a.txt")["a.wav"]) == 3 and "separate classes: Chew, chew" in caplog.text


def test_annotated_spans(caplog):
    lay_out({"a.wav": 70, "a.txt": TRACK + "0\t2\t(annotated)\n1\t9\t(Annotated)\n65\t99\t(annotated)\n"})
    [recording] = read_corpus(".").recordings
    assert (recording.events, recording.annotated) == (EVENTS[:2], ((0, 9), (65, 70)))
    assert "Left out 1 events" in caplog.text


@pytest.mark.parametrize(
    ("count", "step", "seconds", "more", "end"),
    [
        (10, 2, 80, "", 19),
        (9, 2, 80, "", math.inf),
        (10, 2, 79, "", math.inf),
        (10, 8, 140, "", math.inf),
        (10, 2, 80, "0\t80\t(annotated)", 80),
    ],
)
def test_marks_that_stop_early(caplog, count, step, seconds, more, end):
    lay_out({"a.wav": seconds, "a.txt": "".join(f"{n * step}\t{n * step + 1}\tx\n" for n in range(count)) + more})
    assert read_corpus(".").recordings[0].annotated == ((0, end),)
    assert ("add a row with the label (annotated)" in caplog.text) == (end == 19)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TRACK + "71\t72\towl", "row 4 starts at 71 s, past the end of a.wav at 70 s"),
        (TRACK + "5\t4\towl", "row 4 has its end, 4, before its start, 5"),
        (TRACK + "nan\t4\towl", "row 4 has the start 'nan', which is no number"),
        (TRACK + "-1\t4\towl", "row 4 .* negative"),
        (TRACK + "1:75\t2:00\towl", "row 4 has the start '1:75'"),
        (TRACK + "4", "row 4 has no end"),
        (TRACK + "4\t5", "row 4 has no label"),
        (TRACK + "4\t5\towl\t0.9", "row 4 has more cells"),
        (TRACK + "4\t1,005\towl", "row 4 has the time '1,005' among"),
        (TRACK + "4\t4\t(annotated)", "row 4 marks a point"),
        ("x\t4\towl\n" + TRACK, "row 1 has the start 'x'"),
        ("3 4 owl\n" + TRACK, "row 1 has the start '3 4 owl'"),
        ("An owl hoots.", "row 1 has the start 'An owl hoots.'"),
        (TRACK.encode("utf-16"), "it is not UTF-8"),
        (MANIFEST + "a.wav,,,owl", "row 5 has no start"),
        (MANIFEST + ",1,2,owl", "row 5 has no path"),
        (MANIFEST + "lost/a.wav,1,2,owl", "row 5 names lost/a.wav, which is not there"),
        (MANIFEST.replace("label", "kind"), "it has no label column.* kind; .*--label_column"),
        ("path,start,end,split\na.wav,1,2,train\n./a.wav,3,4,test", "rows 2 and 3 .* the score would be false"),
        (RAVEN.replace("Species", "Notes"), "it has no label column.* Notes; .*--label_column"),
        (MANY + "1\t2\ta.wav\t1\tx\n71\t72\tC:\\b.wav\t1\tx", "row 3 names .* any of x/b.wav, y/b.wav"),
        (MANY + "1\t2\t/1/a.wav\t1\tx\n71\t72\t/2/a.wav\t1\tx", "row 3 names /2/a.wav and an earlier one /1/a.wav"),
        (MANY + "1\t2\ta.wav\t\tx\n5\t6\tx/b.wav\t\tx", r"row 2 cannot be placed: .* File Offset \(s\)"),
    ],
)
def test_a_bad_table_is_named_with_its_row_and_the_cause(text, message):
    lay_out({"a.wav": 70, "a.txt": text})
    if "b.wav" in str(text):
        lay_out({"x/b.wav": 9, "y/b.wav": 9})
    with pytest.raises(InputError, match=rf"^a\.txt: {message}"):
        read_corpus("a.txt" if "b.wav" in str(text) else ".")


@pytest.mark.parametrize("times", ["58.5,62.5", "0.5,4.5", "May,June"])
def test_cut_clips_with_the_times_of_their_sources(times):
    lay_out({"a.wav": 4, "b.wav": 2, "clips.csv": f"path,start,end,label\na.wav,{times},dog\nb.wav,0,2,cat"})
    with pytest.raises(InputError, match=r"clips\.csv: row 2 .*--whole_clips"):
        read_corpus("clips.csv")
    corpus = read_corpus("clips.csv", whole_clips=True)
    assert corpus.of_clips and corpus.labels == ("cat", "dog")


def test_empty_columns_of_times_leave_a_manifest_of_clips():
    lay_out({"clips.csv": "path,start,end,label\na.wav,,,dog"})
    assert read_corpus("clips.csv").of_clips


CLASSES = {f"{label}/{number}.wav": 1 for label in ("cat", "dog") for number in (1, 2)}


def test_class_folders_with_other_text_are_clips():
    lay_out(
        CLASSES | {"cat/1.txt": "0 46797 She had a cat", "cat/2.txt": "", "dog/1.txt": b"\xff", "LICENSE.txt": "CC"}
    )
    assert read_corpus(".").of_clips
    with pytest.raises(InputError, match="--label_column"):
        read_corpus(".", label_column="kind")


@pytest.mark.parametrize("others", [{}, {"cat/2.txt": "0\t1\tmew", "dog/1.txt": "A dog barks."}])
def test_class_folders_with_some_tracks_have_two_readings(others):
    lay_out(CLASSES | {"cat/1.txt": "0\t1\tmew"} | others)
    with pytest.raises(InputError, match=r"classes of clips, give --whole_clips\. If they hold annotated recordings"):
        read_corpus(".")
    assert read_corpus(".", whole_clips=True).labels == ("cat", "dog")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.wav": 70, "a.txt": TRACK, "a.csv": MANIFEST}, "several label files"),
        ({"a.wav": 70, "a.flac": 70, "a.txt": TRACK}, "may describe any of"),
        ({"audio/a.wav": 70, "events.csv": MANIFEST}, "events.csv lists events.* name it as the data"),
        ({"test/a.wav": 70, "test/a.txt": TRACK, "val/a.wav": 70, "val/a.txt": TRACK}, "val/a.wav is not in just one"),
    ],
)
def test_an_ambiguous_folder_is_refused(files, message):
    lay_out(files)
    with pytest.raises(InputError, match=message):
        read_corpus(".")
