from pathlib import Path

import pytest

from tests.data.test_annotations import WHOLE, _in_an_empty_folder, lay_out  # noqa: F401
from tfjax import Event, InputError, read_corpus

HEADER = "path,start,end,label\n"
REVIEWED = HEADER + "a.wav,1,2,(annotated)\na.wav,1,2,owl\na.wav,4,5,(annotated)\n"


def contents(*sources, **options):
    recordings = read_corpus(*sources, **options).recordings
    return [(Path(r.name).name, r.split, [event[:3] for event in r.events], r.annotated) for r in recordings]


def test_clips_and_marks_are_joined_and_the_split_is_kept():
    lay_out({"clips/train/owl/b.wav": 1, "clips/test/owl/c.wav": 1, "a.wav": 9, "reviewed.csv": REVIEWED})
    assert contents("clips", "reviewed.csv", "clips") == [
        ("c.wav", "test", [(*WHOLE[0], "owl")], WHOLE),
        ("b.wav", "train", [(*WHOLE[0], "owl")], WHOLE),
        ("a.wav", "train", [(1, 2, "owl")], ((1, 2), (4, 5))),
    ]


def test_a_recording_in_two_sources_gets_the_marks_of_both_once(caplog):
    second = HEADER + "".join(
        f"{Path('a.wav').absolute()},{span},{label}\n"
        for span, kind in (("1.1,2.2", "owl"), ("6,7", "frog"), ("8,8.5", ""))
        for label in filter(None, ("(annotated)", kind))
    )
    lay_out({"a.wav": 9, "one.csv": REVIEWED, "two.csv": second})
    spans = ((1, 2.2), (4, 5), (6, 7), (8, 8.5))
    assert contents("one.csv", "two.csv") == [("a.wav", None, [(1, 2, "owl"), (6, 7, "frog")], spans)]
    assert not caplog.text


def test_a_disputed_event_is_kept_with_a_warning(caplog):
    lay_out({"a.wav": 9, "a.txt": "4\t5\tOwl\n", "reviewed.csv": REVIEWED})
    assert contents("a.txt", "reviewed.csv") == [("a.wav", None, [(1, 2, "owl"), (4, 5, "Owl")], WHOLE)]
    assert "The event is kept" in caplog.text and "differ only in case" in caplog.text


def test_a_test_recording_is_never_trained_on(caplog):
    split = "path,start,end,label,split\na.wav,7,8,owl,"
    lay_out({"a.wav": 9, "test.csv": split + "test", "train.csv": split + "train", "reviewed.csv": REVIEWED})
    assert contents("reviewed.csv", "test.csv") == [("a.wav", "test", [(7, 8, "owl")], WHOLE)]
    assert "keeps them for testing: a.wav" in caplog.text
    with pytest.raises(InputError, match="score would be false"):
        read_corpus("test.csv", "train.csv")


def test_a_clip_has_one_label_and_one_fold():
    lay_out({"a.wav": 1} | {f"{x}{n}.csv": f"path,label,fold\na.wav,{x},{n}" for x, n in ("x1", "y1", "x2")})
    for other, message in (("y1.csv", "labels 'x' and 'y'"), ("x2.csv", "folds '1' and '2'")):
        with pytest.raises(InputError, match=message):
            read_corpus("x1.csv", other)


def test_each_option_applies_to_the_sources_that_it_suits():
    lay_out({"a.wav": 9, "b.wav": 1, "reviewed.csv": REVIEWED, "cut.csv": "path,start,end,call\nb.wav,50,51,frog\n"})
    clip, marked = read_corpus("cut.csv", "reviewed.csv", label_column="call", whole_clips=True).recordings
    assert clip.is_clip and clip.label == "frog" and marked.events == (Event(1, 2, "owl"),)
    for options, message in (({"label_column": "call"}, "no call column"), ({"whole_clips": True}, "no clips")):
        with pytest.raises(InputError, match=message):
            read_corpus("reviewed.csv", "reviewed.csv", **options)


def test_a_rejected_stretch_is_no_event_where_all_events_are_one_class():
    lay_out({"a.wav": 9, "reviewed.csv": REVIEWED})
    assert contents("reviewed.csv", label_column="") == [("a.wav", None, [(1, 2, "event")], ((1, 2), (4, 5)))]
