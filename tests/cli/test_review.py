import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread

from tests.helpers import contents, noise, tone, write_audio
from tests.reports import browser as driving
from tfjax import Event, load, read_corpus
from tfjax.files import write_csv
from tfjax.reports.events import FORMATS, write_events

ODD = '=<img src=x onerror="document.title=1">, </script>'
NIGHT = "<b>night & é #1.wav"
EVENTS = [Event(1, 1.5, "owl", 0.9), Event(3, 3.5, ODD, 0.3), Event(5, 5.5, "owl", 0.5), Event(7, 7.5, "frog", 0.7)]


def lay_out(name=NIGHT, events=EVENTS, table="events.csv"):
    """A faint recording with a tone of 2 kHz from 1 s to 1.5 s."""
    samples = 1e-4 * noise(8 * 16000)
    samples[16000:24000] += 0.01 * tone(2000, 8000)
    write_audio(Path(name), samples)
    write_csv(Path(table), [("path", *Event._fields, "clock"), *((name, *event, "05:30") for event in events)])


def written(folder="page"):
    return json.loads(Path(folder, "events.js").read_text().partition("=")[2].rstrip(";\n"))


@pytest.fixture(scope="module")
def browser():
    if not driving.CHROMIUM:
        pytest.skip("there is no Chromium on PATH, and CHROMIUM names none")
    with driving.chromium() as started:
        yield started


def texts(page, part):
    return page.locator(f"article {part}").all_text_contents()


def test_events_are_heard_judged_kept_downloaded_and_trained_on(tfjax, browser, sounds):
    lay_out(events=[*EVENTS, Event(7.9, 7.9, "frog", 0.95), Event(7.2, 7.6, "owl", 0.99)])
    tfjax("review", "events.csv", "--out=page")
    page, errors = driving.open_page(browser, "page"), []
    page.on("pageerror", lambda error: errors.append(error))
    assert texts(page, ".label") == [ODD, "owl", "frog", "owl", "frog", "owl"] and NIGHT in texts(page, ".where")[0]
    assert page.locator("article img").count() == 6 and page.title() == "Review of events.csv"

    with page.expect_console_message(lambda message: message.text == "played 1.5 s, drew 480"):
        page.evaluate("""() => player.addEventListener("playing", () =>
            console.log(`played ${player.duration} s, drew ${document.images[0].naturalWidth}`))""")
        page.keyboard.press("Space")
    page.keyboard.type("ar")
    page.keyboard.type("lo\n")  # The first letter of a known label is enough.
    page.keyboard.type("au")
    page.locator("article").nth(4).get_by_text("Relabel").click()
    page.keyboard.type("bat\n")
    verdicts = ["accepted", "rejected", "→ owl", "", "→ bat", ""]
    assert texts(page, ".verdict") == verdicts
    page.reload()
    assert texts(page, ".verdict") == verdicts and page.inner_text("#count") == "4 of 6 judged"

    table = driving.download(page, Path("downloads/reviewed.csv"))
    assert "overlap 1 event " in page.inner_text("#message") and ",\"'=<img" in table.read_text() and not errors
    [recording] = read_corpus(table).recordings
    assert recording.events == (Event(3, 3.5, ODD), Event(7, 7.5, "owl"), Event(7.9, 7.9, "bat"))
    assert recording.annotated == ((3, 3.5), (5, 5.5), (7, 7.5), (7.9, 7.901))
    tfjax("train", sounds, table, "--out=model", "--recipe=baselines")
    assert load("model").labels == (ODD, "bat", "bell", "buzz", "owl", "shaker")


def test_a_long_list_is_filtered_sorted_and_paged_on_a_phone(tfjax, browser):
    lay_out(events=[Event(n / 10, n / 10 + 0.05, "ab"[n % 2], (n * 7 % 50) / 100) for n in range(50)])
    tfjax("review", "events.csv", "--out=page", "--context=0.1")
    page = driving.open_page(browser, "page", "phone")
    assert texts(page, ".probability") == [f"{n / 100:.2f}" for n in range(48)]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.locator("article").last.get_by_text("Reject").click()
    assert page.inner_text("#place") == "49 to 50 of 50"
    page.select_option("#class", "b")
    page.select_option("#order", "falling")
    page.select_option("#show", "open")
    page.reload()
    assert texts(page, ".probability") == [f"{n / 100:.2f}" for n in range(49, 0, -2) if n != 47]
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error() } }")
    page.keyboard.press("a")
    assert "not keeping your work" in page.inner_text("#message") and page.inner_text("#count") == "2 of 50 judged"


def test_verdicts_outlast_a_move_which_the_page_reports(tfjax, browser):
    lay_out("north/a.wav")
    lay_out("south/a.wav", table="south.csv")
    Path("events.csv").write_text(Path("events.csv").read_text() + Path("south.csv").read_text())
    tfjax("review", "events.csv", "--out=page")
    page = driving.open_page(browser, "page")
    page.keyboard.press("r")
    Path("disk").mkdir()
    Path("south").rename("disk/south")
    assert "has it moved?" in tfjax("review", "events.csv", "--out=page", "--overwrite", status=1).err
    page.reload()
    assert "south/a.wav" in page.text_content("#problems") and len(list(Path("page/clips").iterdir())) == 8
    Path("north").rename("disk/north")
    before = contents(Path("page"))
    assert "--audio=FOLDER" in tfjax("review", "events.csv", "--out=page", "--overwrite", status=1).err
    assert contents(Path("page")) == before
    assert "have moved" in tfjax("review", "events.csv", "--out=page", "--overwrite", "--audio=disk").err
    page.reload()
    assert page.inner_text("#count") == "1 of 8 judged" and page.is_hidden("#problems")


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_of_detect_gives_the_events_with_their_sounds(tfjax, form):
    lay_out("night.wav")
    with open("found.txt", "w") as file:
        write_events(file, [(Path("night.wav"), event) for event in EVENTS[::3]], form, 8000)
    if form == "audacity":
        assert "--audio=FILE" in tfjax("review", "found.txt", "--out=page", status=1).err
    tfjax("review", "found.txt", "--out=page", *["--audio=night.wav"] * (form == "audacity"))
    owl, frog = written()["events"]
    assert (owl["start"], owl["end"], owl["label"], frog["shown"]) == (1, 1.5, "owl", [6.5, 8])
    assert owl["probability"] == (0.9 if form in ("csv", "raven") else None)
    sound, rate = soundfile.read(f"page/clips/{owl['clip']}.wav")
    assert np.flatnonzero(abs(sound) > 0.2)[[0, -1]] / rate == pytest.approx([0.5, 1], abs=1e-3)
    bright = np.argwhere(imread(f"page/clips/{owl['clip']}.jpg").mean(2) > 200)
    assert np.median(bright, 0) / (128, 480) == pytest.approx([0.75, 0.5], abs=0.02)


@pytest.mark.parametrize(
    ("events", "flags", "message"),
    [
        ([], [], "lists no events"),
        ([Event(8.2, 9, "owl")], [], "ends before the event at 8.2 s"),
        (EVENTS * 5001, [], "a page holds 20000"),
        (EVENTS, ["--context=0"], "above 0"),
        (EVENTS, ["--channel=2"], "no channel 2"),
    ],
    ids=["empty", "short", "many", "context", "channel"],
)
def test_bad_input_is_named_and_leaves_nothing(tfjax, events, flags, message):
    lay_out(events=events)
    assert message in tfjax("review", "events.csv", "--out=page", *flags, status=1).err
    assert not Path("page").exists()
