import itertools
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.text import Text
from scipy import stats

from tfjax.cli.outputs import REPORT_FILES, matching
from tfjax.evaluation.scores import CONDITIONS, Evaluation, Outcomes
from tfjax.reports import plotting
from tfjax.reports.evaluations import write_report
from tfjax.reports.plotting.figures import line_style, print_style

AWKWARD = ["=$a_^$", "_hidden", "<a>--&", "W" * 60 + "1", "W" * 60 + "2"]


def outcomes(labels, wrong):
    """Ten clips of each label, of which `wrong[i]` are taken for the next label."""
    true = np.repeat(np.arange(len(labels)), 10)
    predicted = (true + (np.arange(len(true)) % 10 < np.resize(wrong, len(labels))[true])) % len(labels)
    names, paths = np.array(list(labels), object), np.arange(len(true)).astype(str).astype(object)
    return Outcomes(paths, np.full(len(true), "", object), names[true], names[predicted], np.full(len(true), 0.9))


def evaluation(labels, wrong):
    return Evaluation(dict.fromkeys(CONDITIONS, outcomes(labels, wrong)))


def classes(count):
    return [f"class {number:03}" for number in range(count)]


def bars(axes):
    return np.array([segment for lines in axes.collections for segment in lines.get_segments()])


def test_a_report_has_each_figure_and_table_in_three_formats(tmp_path):
    write_report(tmp_path, "$a_^$", evaluation(AWKWARD, [1, 0, 3]), {})
    assert sorted(matching(tmp_path, REPORT_FILES)) == sorted(tmp_path.iterdir())  # So inputs are safe from them all.
    for stem in ("accuracy", "errors", "confusion-clean", "confusion-0dB"):
        assert (tmp_path / f"{stem}.png").read_bytes().startswith(b"\x89PNG")
        assert ElementTree.parse(tmp_path / f"{stem}.svg").getroot().get("width") == "244.8pt"
        pdf = (tmp_path / f"{stem}.pdf").read_bytes()
        assert re.search(rb"/MediaBox \[ 0 0 244.8 ", pdf) and b"/FontFile2" in pdf and b"/Type3" not in pdf
    for stem, suffix in itertools.product(("table", "accuracy", "classes", "confusion", "wrong"), ("csv", "md", "tex")):
        assert "clean" in (tmp_path / f"{stem}.{suffix}").read_text()


@pytest.mark.parametrize(
    "draw",
    [
        lambda: plotting.confusion_matrices({"0 dB": outcomes(AWKWARD, [1])}, "a long title " * 8),
        lambda: plotting.confusion_matrices({"0 dB": outcomes(classes(20), [1])}, ""),
        lambda: plotting.confusion_matrices({"0 dB": outcomes(classes(70), [1])}, "title"),
        lambda: plotting.confusion_matrices(dict.fromkeys("ab", outcomes(classes(50), [1])), ""),
        lambda: plotting.class_errors({"0 dB": [outcomes([*AWKWARD, *classes(30)], [n, 0]) for n in (1, 2)]}, ""),
        lambda: plotting.accuracy_curves({name: [evaluation("ab", [1])] for name in [*AWKWARD, *classes(9)]}, "title"),
    ],
)
def test_text_is_large_enough_and_neither_cut_nor_covered(draw, tmp_path, monkeypatch):
    figure, texts, draw_text = draw(), set(), Text.draw
    monkeypatch.setattr(Text, "draw", lambda text, renderer: (texts.add(text), draw_text(text, renderer)))
    plotting.save_figure(figure, tmp_path / "a.png")
    texts = [text for text in texts if text.get_visible() and text.get_text()]
    assert figure.get_figwidth() == 3.4 and figure.get_figheight() < 9.5 and min(t.get_size() for t in texts) >= 7
    with print_style():
        boxes = [text.get_window_extent() for text in texts]
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)


def test_bars_are_students_interval_over_seeds_and_wilsons_for_one():
    trials = [evaluation("ab", wrong) for wrong in ([4, 4], [4, 5], [5, 5])]
    expected = stats.ttest_1samp([60, 55, 50], 0).confidence_interval()
    assert bars(plotting.accuracy_curves({"a": trials}, "").axes[0])[0, :, 1] == pytest.approx(expected)
    expected = 100 * np.array(stats.binomtest(12, 20).proportion_ci(method="wilson"))
    assert bars(plotting.accuracy_curves({"a": trials[:1]}, "").axes[0])[0, :, 1] == pytest.approx(expected)


def test_errors_come_worst_first_and_their_intervals_stop_at_zero():
    [axes] = plotting.class_errors({"0 dB": [outcomes("abc", [n, 7, 0]) for n in (0, 1, 2)]}, "").axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["b", "a", "c"]
    assert [bar.get_width() for bar in axes.patches] == pytest.approx([70, 10, 0])
    assert bars(axes)[1, :, 0] == pytest.approx([0, stats.ttest_1samp([0, 10, 20], 0).confidence_interval().high])


def test_panels_number_their_classes_alike():
    figure = plotting.confusion_matrices({"all": outcomes("abc", [0]), "two": outcomes("ac", [3, 0])}, "")
    np.testing.assert_allclose(figure.axes[1].images[0].get_array().filled(0), [[0.7, 0, 0.3], [0, 0, 0], [0, 0, 1]])


def test_lines_differ_without_their_colours():
    assert len({(style["marker"], style["linestyle"]) for style in map(line_style, range(30))}) == 30


def test_the_same_results_give_the_same_files(tmp_path):
    for stem in "ab":
        plotting.save_figures(plotting.accuracy_curves({"a": [evaluation("ab", [1])]}, ""), tmp_path / stem)
    assert [p.read_bytes() for p in sorted(tmp_path.glob("a.*"))] == [
        p.read_bytes() for p in sorted(tmp_path.glob("b.*"))
    ]
