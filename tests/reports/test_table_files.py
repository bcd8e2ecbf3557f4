import csv
import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from tfjax.reports.accuracies import write_accuracies
from tfjax.reports.table_files import PAGE_ROWS, latex_table, write_table
from tfjax.text import plain_cell, printable

LABELS = [
    *("=1+1", "-5", "@a", "[1cm]", "*star*", "a|b", "a\\|b", "ends\\", "_x_", "`code`", "<b>x</b>", "&amp;", "~~x~~"),
    *("![a](b)", "$x^2$", "50%", "#1", "{a", "\\textbf{b}", "\\end{tabular}", "^^41", "a--b", "''q\"", "!`", "a,,b"),
    *("two\nlines", "a\tb", "café"),
]
ROWS = [["label_&", "score"], *([label, -0.5] for label in LABELS)]


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def glyphs(text):
    """Without the signs that LaTeX's own font draws as rules, accents or curls, and that do not read back as typed."""
    return re.sub(r"[ _^~'`]|[^ -~]", "", text)


def test_a_spreadsheet_and_a_markdown_parser_read_each_label_as_text(tmp_path):
    write_table(tmp_path / "t.1", ROWS, "A *note*.")
    rows = read_csv(tmp_path / "t.1.csv")[1:]
    assert [plain_cell(label) for label, _ in rows] == LABELS and rows[1] == ["'-5", "-0.5"]
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse((tmp_path / "t.1.md").read_text("utf-8"))
    *cells, note = ([(part.type, part.content) for part in t.children] for t in tokens if t.type == "inline")
    assert cells[::2] == [[("text", printable(row[0]))] for row in ROWS] and note == [("text", "A *note*.")]


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX and Poppler")
@pytest.mark.parametrize("copies", [1, 4])
def test_latex_prints_each_label_as_it_is(tmp_path, copies):
    labels = [label for label in LABELS if label.isascii()] * copies
    write_table(tmp_path / "t", [ROWS[0], *([label, -0.5] for label in labels), ["café", 1]], "Two\n\\lines")
    preamble = r"\documentclass{article}\usepackage{longtable}"
    (tmp_path / "paper.tex").write_text(preamble + r"\begin{document}\input{t}\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"], cwd=tmp_path, check=True)
    text = subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], cwd=tmp_path, encoding="utf-8")
    printed = [line.rsplit(maxsplit=1)[0] for line in text.splitlines() if line.endswith("\N{MINUS SIGN}0.50")]
    assert list(map(glyphs, printed)) == [glyphs(printable(label)) for label in labels]


def test_latex_escapes_and_breaks_only_a_long_table_over_pages():
    assert r"{[}a\_b{]} 5\% \& \textbackslash{}x & $-$0.125 \\" in latex_table([["a", "b"], ["[a_b] 5% & \\x", -0.125]])
    assert "longtable" not in latex_table([["a"]] * PAGE_ROWS) and "longtable" in latex_table([["a"]] * (PAGE_ROWS + 1))


def test_the_csv_has_numbers_where_a_reader_gets_a_mean_and_its_spread(tmp_path):
    systems = {"ours": ({"clean": 99.004, "-5": 80}, {"clean": 0, "-5": 1.234}), "theirs": ({"clean": 98.5}, None)}
    write_accuracies(tmp_path, systems, "")
    assert read_csv(tmp_path / "table.csv") == [
        ["system", "clean", "SNR -5", "clean sd", "SNR -5 sd"],
        ["ours", "99.0", "80", "0", "1.23"],
        ["theirs", "98.5", "", "", ""],
    ]
    assert "| ours | 99.00 ± 0.00 | 80.00 ± 1.23 |\n| theirs | 98.50 |  |" in (tmp_path / "table.md").read_text("utf-8")
    assert r"ours & 99.00$\pm$0.00 & 80.00$\pm$1.23 \\" in (tmp_path / "table.tex").read_text()
