from pathlib import Path

import numpy as np
import pytest

from tests.helpers import STORED, noise, tone, write_audio
from tfjax import Event, read_audio
from tfjax.cli.commands import plot
from tfjax.reports import plotting

PLOT = ("plot", "night.wav", "--features=sif", "--out=a.png")


@pytest.fixture
def figures(tfjax, monkeypatch):  # noqa: ARG001
    samples, bell = 1e-4 * noise(6 * 16000), read_audio(STORED / "bell.flac")[0]
    samples[4 * 16000 :][: len(bell)] += bell
    samples[48000:52000] += 0.01 * tone(7000, 4000)
    write_audio(Path("night.wav"), samples)
    Path("night.txt").write_text("0.5\t1\tearly\n2\t3.25\t$a_^$\n4\t4.5\tbell\n")
    saved, save = [], plotting.save_figure
    monkeypatch.setattr(plotting, "save_figure", lambda figure, path: (saved.append(figure), save(figure, path)))
    return saved


def spans(lanes):
    return {c.get_label(): [tuple(box.get_extents().intervalx) for box in c.get_paths()] for c in lanes.collections}


def test_a_part_is_drawn_on_the_recordings_own_axis_with_marks_beside_detections(tfjax, figures, monkeypatch):
    monkeypatch.setattr(plot, "detect_file", lambda *_, **__: iter([Event(1, 2, "buzz"), Event(4.1, 5.75, "bell")]))
    tfjax(*PLOT, "--start=2.5", "--end=5.5", f"--model={STORED / 'robust'}")
    lanes, panel, _ = figures[0].axes
    assert spans(lanes) == {"marked": [(2.5, 3.25), (4, 4.5)], "found": [(4.1, 5.5)]} and panel.get_xlim() == (2.5, 5.5)
    assert [label.get_text() for label in lanes.get_yticklabels()] == ["$a_^$", "bell"]
    image = panel.images[0].get_array()
    onset = np.argmax(abs(read_audio("night.wav")[0]) > 0.05) / 16000
    assert 2.5 + 3 * np.argmax(image.max(0) > -10) / image.shape[1] == pytest.approx(onset, abs=0.05)


def test_marks_are_drawn_without_a_model_only_when_asked(tfjax, figures):
    Path("all.csv").write_text("path,start,end,call\nnight.wav,3,4,owl\ngone.wav,4,5,frog\n")
    tfjax(*PLOT, "--start=2.5", "--end=5.5", "--annotations=all.csv", "--label_column=call")
    tfjax(*PLOT, "--start=3", "--end=99", "--overwrite")
    assert spans(figures[0].axes[0]) == {"marked": [(3, 4)]}
    assert "regions of interest" in figures[1].get_suptitle()
    assert figures[1].axes[0].get_xlim() == pytest.approx((3, 6), abs=0.01)


def test_a_vector_file_is_one_column_wide_unless_asked(tfjax, figures):
    tfjax(*PLOT, "--start=3", "--out=a.PDF")
    tfjax(*PLOT, "--start=3", "--out=a.svg", "--width=5")
    assert [figure.get_figwidth() for figure in figures] == [3.4, 5]
    assert b"/FontFile2" in Path("a.PDF").read_bytes() and 'width="360pt"' in Path("a.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--width=nan"], "must be from 3 to 20 inches"),
        (["--start=7"], "no sound from 7 s on"),
        (["--start=2", "--end=2"], "must be before"),
        (["--annotations=other.csv"], "does not list night.wav"),
        (["--label_column=call"], "needs --annotations"),
    ],
)
def test_bad_flags_are_named(tfjax, figures, flags, message):
    Path("other.csv").write_text(f"path,start,end,label\n{STORED / 'bell.flac'},0,0.1,owl\n")
    assert message in tfjax(*PLOT, *flags, status=1).err and not figures
